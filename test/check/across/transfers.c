/* Sends, writes and reads between two ends. */
#include <string.h>

#include "test/check/across/carry.h"

/* Devices differ in what they copy into a request, up to about this. */
#define EVERY_SIZE_UP_TO 130

#define DEPTH 32

static void connect_with_room(void)
{
	replace_buffer(own, CARRY_BUFFER_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	offer_buffer(&own->buffer);
	connect_ends(own);
}

static void carry_many_sizes(bool leads, enum operation operation)
{
	connect_with_room();
	for (size_t length = 0; length <= EVERY_SIZE_UP_TO; length++)
		carry(own, leads, operation, length, 1);
	/* Around each possible MTU, and each size of frame. */
	for (size_t power = 256; power <= 64 * KIB; power *= 2)
		for (size_t length = power - 1; length <= power + 1; length++)
			carry(own, leads, operation, length, 1);
	carry(own, leads, operation, CARRIED_MAX, 1);
}

static void carry_many_segments(bool leads, enum operation operation)
{
	static const size_t lengths[] = { 1, 16, 24, 1001 };
	const int most = operation == READ ? shared.read_segments : shared.segments;
	DAT_EP_ATTR attr = query_ep(own->ep).ep_attr;

	need(most > 1, "an adapter takes only one segment");
	attr.max_recv_iov = attr.max_request_iov = attr.max_rdma_write_iov = shared.segments;
	attr.max_rdma_read_iov = shared.read_segments;
	replace_ep(own, &attr);
	connect_ends(own);
	for (int count = 2; count <= most; count++)
		for (int i = 0; i < COUNT_OF(lengths); i++)
			carry(own, leads, operation, count * lengths[i], count);
}

EACH_WAY(sends_of_many_sizes)
{
	carry_many_sizes(leads, SEND);
}

EACH_WAY(writes_of_many_sizes)
{
	carry_many_sizes(leads, WRITE);
}

EACH_WAY(reads_of_many_sizes)
{
	carry_many_sizes(leads, READ);
}

EACH_WAY(sends_of_many_segments)
{
	carry_many_segments(leads, SEND);
}

EACH_WAY(writes_of_many_segments)
{
	carry_many_segments(leads, WRITE);
}

EACH_WAY(reads_of_many_segments)
{
	carry_many_segments(leads, READ);
}

/* The first half of the buffer goes out, and the second comes in, a slot for each message. */
#define SLOT	 (4 * KIB)
#define INCOMING (DEPTH * SLOT)

static size_t burst_length(int round, int n)
{
	return (size_t)(round * DEPTH + n) * 997 % SLOT;
}

/* Only the last send of an odd round asks for an event. */
static void trade_bursts(int round, bool leads)
{
	const int first_event = round % 2 ? DEPTH - 1 : 0;

	memset(own->buffer.bytes + INCOMING, 0, DEPTH * SLOT);
	for (int n = 0; n < DEPTH; n++) {
		fill(own->buffer.bytes + n * SLOT, burst_length(round, n), 2 * n + leads);
		post_recv(own, INCOMING + n * SLOT, SLOT, n);
	}
	keep_step();
	for (int n = 0; n < DEPTH; n++)
		CHECK_OK(try_send(own, n * SLOT, burst_length(round, n), n,
				  n < first_event ? DAT_COMPLETION_SUPPRESS_FLAG : 0));
	for (int n = 0; n < DEPTH; n++) {
		note_step("message %d of burst %d", n, round);
		expect_receive(own, n, burst_length(round, n));
		check_filled(own->buffer.bytes + INCOMING + n * SLOT, burst_length(round, n),
			     2 * n + !leads);
	}
	for (int n = first_event; n < DEPTH; n++)
		expect_request(own, n, burst_length(round, n));
}

ONE_WAY(bursts_in_both_directions_keep_their_order)
{
	deepen_ep(own, DEPTH);
	connect_with_room();
	for (int round = 0; round < 16; round++)
		trade_bursts(round, leads);
}

ONE_WAY(both_ends_read_at_once_past_their_depth)
{
	DAT_EP_ATTR attr = query_ep(own->ep).ep_attr;

	attr.max_request_dtos = DEPTH;
	attr.max_rdma_read_in = attr.max_rdma_read_out = 2;
	replace_ep(own, &attr);
	connect_with_room();
	fill(own->buffer.bytes, DEPTH * SLOT, leads);
	keep_step();
	for (int n = 0; n < DEPTH; n++)
		CHECK_OK(dat_ep_post_rdma_read(own->ep, 1,
					       LOCAL(own->buffer, INCOMING + n * SLOT, SLOT),
					       COOKIE(n), REMOTE(peer.buffer, n * SLOT, SLOT), 0));
	for (int n = 0; n < DEPTH; n++)
		expect_request(own, n, SLOT);
	check_filled(own->buffer.bytes + INCOMING, DEPTH * SLOT, !leads);
}

EACH_WAY(send_waits_for_a_receive)
{
	need(shared.waiting_sends, "on iWARP, a send that finds no receive ends the connection");
	connect_ends(own);
	if (leads) {
		fill(own->buffer.bytes, 5000, 1);
		post_send(own, 0, 5000, 1);
		expect_quiet(own->request_evd);
	}
	keep_step();
	if (!leads)
		post_recv(own, 0, 5000, 1);
	(leads ? expect_request : expect_receive)(own, 1, 5000);
	check_filled(own->buffer.bytes, 5000, 1);
}

EACH_WAY(shared_queue_takes_sends_of_two_connections)
{
	struct side sides[2];
	DAT_SRQ_HANDLE srq;

	need(shared.srqs, "an adapter lacks SRQs");
	srq = new_srq(own, 8);
	for (int i = 0; i < 2; i++) {
		sides[i] = sibling(own);
		if (!leads)
			use_srq(&sides[i], srq);
		connect_ends(&sides[i]);
	}
	for (int n = 0; n < 8 && !leads; n++)
		CHECK_OK(dat_srq_post_recv(srq, 1, LOCAL(own->buffer, n * SLOT, SLOT), COOKIE(n)));
	for (int n = 0; n < 8; n++) {
		const size_t length = 1 + n * 500;

		keep_step();
		if (leads) {
			fill(own->buffer.bytes + n * SLOT, length, n);
			post_send(&sides[n % 2], n * SLOT, length, n);
		}
		(leads ? expect_request : expect_receive)(&sides[n % 2], n, length);
		check_filled(own->buffer.bytes + n * SLOT, length, n);
	}
}

EACH_WAY(write_with_a_wrong_key_is_refused)
{
	connect_ends(own);
	peer.buffer.remote_key ^= 0x5a5a00;
	expect_no_access(leads, WRITE);
}

EACH_WAY(read_without_the_right_is_refused)
{
	replace_buffer(own, SIDE_BUFFER_SIZE,
		       DAT_MEM_PRIV_ALL_FLAG & ~DAT_MEM_PRIV_REMOTE_READ_FLAG);
	offer_buffer(&own->buffer);
	connect_ends(own);
	expect_no_access(leads, READ);
}
