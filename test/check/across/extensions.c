/* Immediate data, atomics and datagrams between two ends. */
#include "test/check/across/ends.h"

/* What precedes a datagram in its receive. */
#define HEADER 40

static DAT_IB_EXTENSION_EVENT_DATA expect_done(DAT_EVD_HANDLE evd, DAT_IB_EXT_TYPE type,
					       size_t length)
{
	DAT_EVENT event;
	DAT_IB_EXTENSION_EVENT_DATA details = expect_extension(evd, DAT_IB_DTO_EVENT, type, &event);

	CHECK_EQ(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
	CHECK_EQ(event.event_data.dto_completion_event_data.transfered_length, length);
	return details;
}

EACH_WAY(writes_carry_immediate_data)
{
	static const size_t lengths[] = { 0, 5, 64, 4097, 40000 };

	need(shared.immediates, "an adapter lacks immediate data");
	connect_ends(own);
	for (int i = 0; i < COUNT_OF(lengths); i++) {
		const uint32_t data = 0x81020304 + i;
		const size_t length = lengths[i];

		note_step("a write of %zu bytes", length);
		if (leads)
			fill(own->buffer.bytes, length, i);
		else
			post_recv(own, 50000, 4, 1);
		keep_step();
		if (leads) {
			CHECK_OK(dat_ib_post_rdma_write_immed(
				own->ep, 1, LOCAL(own->buffer, 0, length), COOKIE(1),
				REMOTE(peer.buffer, 0, length), data, 0));
			expect_done(own->request_evd, DAT_IB_RDMA_WRITE_IMMED, length);
		} else {
			CHECK_EQ(expect_done(own->recv_evd, DAT_IB_RDMA_WRITE_IMMED_DATA, length)
					 .val.immed.data,
				 data);
			check_filled(own->buffer.bytes, length, i);
		}
	}
}

static uint64_t first_word(void)
{
	return *(uint64_t *)own->buffer.bytes;
}

/* These two return what the other end's first word held. */
static uint64_t add(uint64_t value)
{
	CHECK_OK(dat_ib_post_fetch_and_add(own->ep, value, LOCAL(own->buffer, 0, 8), COOKIE(1),
					   REMOTE(peer.buffer, 0, 8), 0));
	expect_done(own->request_evd, DAT_IB_FETCH_AND_ADD, 8);
	return first_word();
}

static uint64_t swap(uint64_t expected, uint64_t value)
{
	CHECK_OK(dat_ib_post_cmp_and_swap(own->ep, expected, value, LOCAL(own->buffer, 0, 8),
					  COOKIE(1), REMOTE(peer.buffer, 0, 8), 0));
	expect_done(own->request_evd, DAT_IB_CMP_AND_SWAP, 8);
	return first_word();
}

EACH_WAY(atomics_add_and_swap)
{
	const uint64_t last = 0x1122334455667788;

	need(shared.atomics, "an adapter lacks atomics");
	connect_ends(own);
	if (leads) {
		CHECK_EQ(add(UINT32_MAX), 0);
		CHECK_EQ(add(2), UINT32_MAX);
		CHECK_EQ(swap(1, 5), 0x100000001);
		CHECK_EQ(swap(0x100000001, last), 0x100000001);
	}
	keep_step();
	if (!leads)
		CHECK_EQ(first_word(), last);
	check_zero(own->buffer.bytes + 8, 8);
}

static DAT_IB_ADDR_HANDLE find_datagram_peer(bool leads)
{
	DAT_EP_ATTR attr = query_ep(own->ep).ep_attr;

	attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	replace_ep(own, &attr);
	if (leads)
		ask_peer(own, 0, NULL);
	else
		CHECK_OK(dat_cr_accept(expect_event(own->cr_evd, DAT_IB_UD_CONNECTION_REQUEST_EVENT)
					       .event_data.cr_arrival_event_data.cr_handle,
				       own->ep, 0, NULL));
	return expect_extension(own->connect_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED,
				leads ? DAT_IB_UD_REMOTE_AH : DAT_IB_UD_PASSIVE_REMOTE_AH, NULL)
		.remote_ah;
}

ONE_WAY(datagrams_go_both_ways)
{
	/* The least MTU is 256. */
	static const size_t lengths[] = { 1, 64, 256 };
	DAT_IB_ADDR_HANDLE address;

	need(shared.datagrams, "an adapter lacks datagrams");
	address = find_datagram_peer(leads);
	for (int i = 0; i < COUNT_OF(lengths); i++) {
		const size_t length = lengths[i];

		note_step("a datagram of %zu bytes", length);
		fill(own->buffer.bytes, length, 2 * i + leads);
		post_recv(own, KIB, HEADER + length, 1);
		keep_step();
		CHECK_OK(dat_ib_post_send_ud(own->ep, 1, LOCAL(own->buffer, 0, length), &address,
					     COOKIE(2), 0));
		expect_extension(own->request_evd, DAT_IB_DTO_EVENT, DAT_IB_UD_SEND, NULL);
		expect_done(own->recv_evd, DAT_IB_UD_RECV, HEADER + length);
		check_filled(own->buffer.bytes + KIB + HEADER, length, 2 * i + !leads);
	}
}
