/* What the client and the server do in each test. */
#include "dat/tools/perf/loops.h"

#include <endian.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"
#include "dat/tools/perf/transfer.h"

/* Keeps the client in touch with a server that is only the target of RDMA. */
struct sync_message {
	uint64_t messages; /* big-endian: how many the client has moved */
	uint8_t unused[7];
	uint8_t tag;
};

static void send_sync(struct conn *conn, bool last)
{
	struct sync_message *sync = (struct sync_message *)(conn->memory + SYNC_OUT);

	sync->messages = htobe64(conn->messages);
	sync->tag = last ? TAG_LAST : tag_of(conn->syncs);
	post_tagged_write(conn, SYNC_OUT, SYNC_IN, sizeof(*sync));
}

/* Returns whether the sync message was the last. */
static bool receive_sync(struct conn *conn)
{
	size_t tag = SYNC_IN + offsetof(struct sync_message, tag);

	return is_last_tag(await_tagged_write(conn, tag, conn->syncs), conn->syncs);
}

static void exchange_syncs(struct conn *conn, bool last)
{
	conn->syncs++;
	send_sync(conn, last);
	receive_sync(conn);
}

static void target_finish(struct conn *conn)
{
	exchange_syncs(conn, true);
}

/* What is read is the same each time, so it is wiped: a read that did nothing must not pass. */
static void check_read(struct conn *conn, uint64_t message)
{
	uint8_t *data = conn->memory + in_slot(conn, message);

	pattern_check(data, conn->plan.size, message & conn->slot_mask);
	memset(data, 0, conn->plan.size);
}

static void check_writes(struct conn *conn)
{
	const struct sync_message *sync = (const struct sync_message *)(conn->memory + SYNC_IN);

	for (; conn->messages < be64toh(sync->messages); conn->messages++)
		pattern_check(conn->memory + in_slot(conn, conn->messages), conn->plan.size,
			      conn->messages);
}

static void target_serve(struct conn *conn)
{
	bool last;

	/* The client reads nothing until its first sync message is answered. */
	for (uint64_t slot = 0; slot <= conn->slot_mask; slot++)
		pattern_fill(conn->memory + out_slot(conn, slot), conn->plan.size, slot);
	do {
		conn->syncs++;
		last = receive_sync(conn);
		if (conn->plan.verify && conn->plan.test->operation == OPERATION_WRITE)
			check_writes(conn);
		send_sync(conn, last);
	} while (!last);
}

/* A message of a ping-pong is the pattern, if verified, and then a tag. */
static void ping_pong_send(struct conn *conn, uint8_t tag)
{
	uint32_t size = conn->plan.size;
	uint8_t *data = conn->memory + conn->out;

	if (conn->plan.verify)
		pattern_fill(data, size - 1, conn->messages);
	data[size - 1] = tag;
	if (conn->plan.test->operation == OPERATION_SEND)
		post_send(conn, conn->out, size, false);
	else
		post_tagged_write(conn, conn->out, conn->in, size);
}

/* Returns whether the message was the last. */
static bool ping_pong_receive(struct conn *conn)
{
	uint32_t size = conn->plan.size;
	const uint8_t *data = conn->memory + conn->in;

	if (conn->plan.test->operation == OPERATION_SEND) {
		/* Replace the previous receive now, while the peer is the one at work. */
		if (conn->messages > 1)
			post_receive(conn);
		await_receives(conn, conn->messages);
	} else {
		await_tagged_write(conn, conn->in + size - 1, conn->messages);
	}
	if (conn->plan.verify)
		pattern_check(data, size - 1, conn->messages);
	return is_last_tag(data[size - 1], conn->messages);
}

static void ping_pong(struct conn *conn)
{
	ping_pong_send(conn, tag_of(++conn->messages));
	ping_pong_receive(conn);
}

static void ping_pong_finish(struct conn *conn)
{
	conn->messages++;
	ping_pong_send(conn, TAG_LAST);
	ping_pong_receive(conn);
}

static void ping_pong_serve(struct conn *conn)
{
	bool last;

	do {
		conn->messages++;
		last = ping_pong_receive(conn);
		ping_pong_send(conn, last ? TAG_LAST : tag_of(conn->messages));
	} while (!last);
}

static void read_once(struct conn *conn)
{
	post_read(conn, conn->out, conn->in, conn->plan.size, true);
	await_requests(conn, 0);
	if (conn->plan.verify)
		check_read(conn, 0);
}

/* Returns the slot that the next message leaves from. */
static size_t next_message(struct conn *conn)
{
	size_t slot = out_slot(conn, conn->messages);

	if (conn->plan.verify)
		pattern_fill(conn->memory + slot, conn->plan.size, conn->messages);
	conn->messages++;
	return slot;
}

/*
 * A send must find a receive waiting: InfiniBand would stall, and iWARP would disconnect. So the
 * server returns a credit for each batch of receives that it has posted again.
 */
static void await_credits(struct conn *conn, uint64_t credits)
{
	await_receives(conn, credits);
	fill_receive_queue(conn);
}

static void await_room_at_server(struct conn *conn, uint32_t count)
{
	uint64_t wanted = conn->messages + count;

	if (wanted > conn->plan.depth)
		await_credits(conn, howmany(wanted - conn->plan.depth, conn->batch));
}

static void send_batch(struct conn *conn, uint32_t count)
{
	await_room_at_server(conn, count);
	while (count--)
		post_send(conn, next_message(conn), conn->plan.size, count == 0);
}

/* An empty message ends the stream, and one credit more says that all of it was good. */
static void send_stream_finish(struct conn *conn)
{
	await_room_at_server(conn, 1);
	post_send(conn, 0, 0, false);
	await_credits(conn, conn->messages / conn->batch + 1);
}

static void send_stream_serve(struct conn *conn)
{
	for (uint32_t owed = 0;;) {
		await_receives(conn, conn->messages + 1);
		if (conn->received == conn->messages + 1 && conn->received_empty)
			break;
		if (conn->plan.verify)
			pattern_check(conn->memory + in_slot(conn, conn->messages), conn->plan.size,
				      conn->messages);
		conn->messages++;
		post_receive(conn);
		if (++owed == conn->batch) {
			post_send(conn, 0, 0, false);
			owed = 0;
		}
	}
	post_send(conn, 0, 0, false);
}

static void write_batch(struct conn *conn, uint32_t count)
{
	while (count--) {
		size_t target = in_slot(conn, conn->messages);

		post_write(conn, next_message(conn), target, conn->plan.size, count == 0);
	}
	if (conn->plan.verify)
		exchange_syncs(conn, false);
}

static void read_batch(struct conn *conn, uint32_t count)
{
	uint64_t first = conn->messages;

	for (; count--; conn->messages++)
		post_read(conn, out_slot(conn, conn->messages), in_slot(conn, conn->messages),
			  conn->plan.size, count == 0);
	if (!conn->plan.verify)
		return;
	await_requests(conn, 0);
	while (first < conn->messages)
		check_read(conn, first++);
}

static void connect_once(struct conn *conn)
{
	extra_close(conn, extra_connect(conn, PURPOSE_EXTRA));
}

/* Events of two endpoints have no order, so @conn stays until the server has seen this one end. */
static void connect_finish(struct conn *conn)
{
	extra_close(conn, extra_connect(conn, PURPOSE_LAST_EXTRA));
	target_finish(conn);
}

static void connect_serve(struct conn *conn)
{
	enum purpose purpose;

	do
		extra_close(conn, extra_accept(conn, &purpose));
	while (purpose != PURPOSE_LAST_EXTRA);
	target_serve(conn);
}

static void register_once(struct conn *conn)
{
	struct region region =
		adapter_register(conn->adapter, conn->memory + conn->out, conn->plan.size);

	must(dat_lmr_free(region.lmr), "free a memory region");
}

/* In the order of tests[]. The last request of a batch asks for a completion. */
static const struct loop {
	void (*once)(struct conn *conn);
	void (*post_batch)(struct conn *conn, uint32_t count);
	void (*finish)(struct conn *conn);
	void (*serve)(struct conn *conn);
} loops[TEST_COUNT] = {
	{ ping_pong, NULL, ping_pong_finish, ping_pong_serve },
	{ ping_pong, NULL, ping_pong_finish, ping_pong_serve },
	{ read_once, NULL, target_finish, target_serve },
	{ NULL, send_batch, send_stream_finish, send_stream_serve },
	{ NULL, write_batch, target_finish, target_serve },
	{ NULL, read_batch, target_finish, target_serve },
	{ connect_once, NULL, connect_finish, connect_serve },
	{ register_once, NULL, target_finish, target_serve },
};

static const struct loop *loop_of(const struct conn *conn)
{
	return &loops[conn->plan.test - tests];
}

static void time_each(struct conn *conn, struct round *round, uint64_t deadline)
{
	const struct loop *loop = loop_of(conn);
	uint64_t now = clock_now();

	do {
		uint64_t start = now;

		loop->once(conn);
		now = clock_now();
		histogram_add(round->latencies, now - start);
	} while (++round->operations < round->max_operations && now < deadline);
}

static void stream(struct conn *conn, struct round *round, uint64_t deadline)
{
	/* A slot cannot be used again until it is checked, so verified RDMA empties the pipeline.
	 */
	bool drains = conn->plan.verify && conn->plan.test->operation != OPERATION_SEND;
	uint32_t batch = drains ? conn->plan.depth : conn->batch;

	do {
		uint32_t count = (uint32_t)MIN(batch, round->max_operations - round->operations);

		await_requests(conn, conn->plan.depth - count);
		loop_of(conn)->post_batch(conn, count);
		round->operations += count;
	} while (round->operations < round->max_operations && clock_now() < deadline);
	await_requests(conn, 0);
}

void loop_run(struct conn *conn, struct round *round)
{
	uint64_t start;

	/* Such a server would otherwise hear nothing until the end, and time out. */
	if (loop_of(conn)->serve == target_serve)
		exchange_syncs(conn, false);
	start = clock_now();
	if (conn->plan.test->pipelined)
		stream(conn, round, start + round->max_time);
	else
		time_each(conn, round, start + round->max_time);
	round->time = clock_now() - start;
}

void loop_finish(struct conn *conn)
{
	loop_of(conn)->finish(conn);
}

void loop_serve(struct conn *conn)
{
	loop_of(conn)->serve(conn);
}
