/* Sends wait for receives in any number, while traffic goes on in the other direction. */
#include <stdlib.h>
#include <string.h>

#include "test/conformance/conformance.h"

static void open_deep(struct side *side, int depth, size_t buffer_size)
{
	open_side(side);
	side->request_evd = new_evd(side, depth, DAT_EVD_DTO_FLAG);
	deepen_ep(side, depth);
	replace_buffer(side, buffer_size, DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC);
}

TEST(backlog, costs_the_receiver_no_memory)
{
	size_t size = MIB;
	int64_t before;
	int sends;

	open_deep(&client, 80, size);
	open_deep(&server, 80, size);
	need_waiting_sends();
	/* Emulated, the device is too slow for more. */
	sends = on_soft_roce(&client) ? 4 : 80;
	connect_sides(&client, &server);
	fill(client.buffer.bytes, size, 1);
	before = resident_kib();
	for (int n = 0; n < sends; n++)
		post_send(&client, 0, size, n);
	for (int n = 0; n < 4; n++) {
		post_read(&server, &client.buffer, 0, 8, n);
		expect_request(&server, n, 8);
		post_write(&server, &client.buffer, 0, 8, n);
		expect_request(&server, n, 8);
	}
	CHECK_AT_MOST(resident_kib() - before, 16 * KIB);
	for (int n = 0; n < sends; n++) {
		memset(server.buffer.bytes, 0, size);
		post_recv(&server, 0, size, n);
		expect_receive(&server, n, size);
		check_filled(server.buffer.bytes, size, 1);
		expect_request(&client, n, size);
	}
}

enum kind {
	SEND,
	WRITE_IMMEDIATE,
	WRITE,
	READ,
	ADD,
	KINDS
};

enum {
	SCRIPT_MAX = 200,
	LONGEST = 300000,
	/* The parts of a buffer. */
	SOURCE = 0,
	RECEIVED = LONGEST,
	WRITTEN = 2 * LONGEST,
	FETCHED = 3 * LONGEST,
	COUNTER = 4 * LONGEST,
	ADD_RESULTS = COUNTER + 8,
	BUFFER_SIZE = ADD_RESULTS + 8 * SCRIPT_MAX,
};

/* Both sides post it. */
static struct {
	enum kind kind;
	size_t size;
} script[SCRIPT_MAX];

static DAT_RETURN try_step(const struct side *side, const struct buffer *far, int n)
{
	DAT_LMR_TRIPLET *source = LOCAL(side->buffer, SOURCE, script[n].size);
	DAT_RMR_TRIPLET *target = REMOTE(*far, WRITTEN, script[n].size);

	switch (script[n].kind) {
	case SEND:
		return dat_ep_post_send(side->ep, 1, source, COOKIE(n), 0);
	case WRITE_IMMEDIATE:
		return dat_ib_post_rdma_write_immed(side->ep, 1, source, COOKIE(n), target, n, 0);
	case WRITE:
		return dat_ep_post_rdma_write(side->ep, 1, source, COOKIE(n), target, 0);
	case READ:
		return dat_ep_post_rdma_read(side->ep, 1,
					     LOCAL(side->buffer, FETCHED, script[n].size),
					     COOKIE(n), REMOTE(*far, SOURCE, script[n].size), 0);
	default:
		return dat_ib_post_fetch_and_add(side->ep, 1,
						 LOCAL(side->buffer, ADD_RESULTS + 8 * n, 8),
						 COOKIE(n), REMOTE(*far, COUNTER, 8), 0);
	}
}

static void receive_step(const struct side *side, DAT_SRQ_HANDLE srq, int n)
{
	DAT_LMR_TRIPLET *room = LOCAL(side->buffer, RECEIVED, LONGEST);
	DAT_DTO_COMPLETION_EVENT_DATA dto;

	if (script[n].kind > WRITE_IMMEDIATE)
		return;
	memset(side->buffer.bytes + RECEIVED, 0, script[n].size);
	CHECK_OK(srq ? dat_srq_post_recv(srq, 1, room, COOKIE(n))
		     : dat_ep_post_recv(side->ep, 1, room, COOKIE(n), 0));
	dto = next_event(side->recv_evd).event_data.dto_completion_event_data;
	CHECK_EQ(dto.status, DAT_DTO_SUCCESS);
	CHECK_EQ(dto.transfered_length, script[n].size);
	CHECK_EQ(dto.operation, script[n].kind == SEND ? DAT_DTO_RECEIVE : DAT_IB_DTO_RECV_IMMED);
	if (script[n].kind == SEND)
		check_filled(side->buffer.bytes + RECEIVED, script[n].size, 1);
}

/* An addition that was carried out twice, or not at all, shows in the next one's result. */
static void check_requests(const struct side *side, int length)
{
	const uint64_t *results = (uint64_t *)(side->buffer.bytes + ADD_RESULTS);
	uint64_t adds = 0;

	for (int n = 0; n < length; n++) {
		DAT_DTO_COMPLETION_EVENT_DATA dto =
			next_event(side->request_evd).event_data.dto_completion_event_data;

		CHECK_EQ(dto.status, DAT_DTO_SUCCESS);
		CHECK_EQ(dto.user_cookie.as_64, n);
		if (script[n].kind == ADD)
			CHECK_EQ(results[n], adds++);
	}
}

static void run_script(unsigned seed, bool shared)
{
	static const size_t sizes[] = { 0, 8, 1000, 70000, LONGEST };
	DAT_SRQ_HANDLE srq = NULL;
	int length;

	open_deep(&client, SCRIPT_MAX, BUFFER_SIZE);
	open_deep(&server, SCRIPT_MAX, BUFFER_SIZE);
	need_waiting_sends();
	need_feature(DAT_IB_ATTR_FETCH_AND_ADD);
	length = on_soft_roce(&client) ? 16 : SCRIPT_MAX;
	if (shared) {
		DAT_EP_ATTR attr = query_ep(server.ep).ep_attr;

		srq = new_srq(&server, 1);
		CHECK_OK(dat_ep_create_with_srq(server.ia, server.pz, server.recv_evd,
						server.request_evd, server.connect_evd, srq, &attr,
						&server.ep));
	}
	connect_sides(&client, &server);
	fill(client.buffer.bytes, LONGEST, 1);
	fill(server.buffer.bytes, LONGEST, 1);
	for (int n = 0; n < length; n++) {
		script[n].kind = rand_r(&seed) % KINDS;
		script[n].size = sizes[rand_r(&seed) % COUNT_OF(sizes)];
		CHECK_OK(try_step(&client, &server.buffer, n));
		CHECK_OK(try_step(&server, &client.buffer, n));
	}
	/* One direction drains wholly while the other has no receive at all. */
	for (int n = 0; n < length; n++)
		receive_step(&server, srq, n);
	check_requests(&client, length);
	for (int n = 0; n < length; n++)
		receive_step(&client, NULL, n);
	check_requests(&server, length);
}

TEST(backlog, of_every_kind_of_request_is_carried_out_once_and_in_order)
{
	setenv("DAPL_TCP_HOLD_MAX", "0", 1);
	run_script(1, false);
}

TEST(backlog, waits_for_a_shared_queue)
{
	setenv("DAPL_TCP_HOLD_MAX", "0", 1);
	run_script(2, true);
}
