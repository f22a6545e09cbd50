/* Pipelined transfers, posted a batch at a time. */
#include <sys/param.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/pattern.h"
#include "dat/tools/perf/tests.h"
#include "dat/tools/perf/transfer.h"

/* The last request of @count must ask for a completion. */
typedef void post_batch_function(struct link *link, uint32_t count);

static void stream(struct link *link, struct round *round, uint32_t batch,
		   post_batch_function *post_batch)
{
	do {
		uint32_t count = (uint32_t)MIN(batch, round->limit - round->done);

		await_requests(link, link->plan.depth - count);
		post_batch(link, count);
		round->done += count;
	} while (round->done < round->limit && clock_now() < round->deadline);
	await_requests(link, 0);
}

/* Returns the slot that the next message leaves from. */
static size_t next_message(struct link *link)
{
	size_t slot = out_slot(link, link->messages);

	if (link->plan.verify)
		pattern_fill(link->memory + slot, link->plan.size, link->messages);
	link->messages++;
	return slot;
}

/*
 * A send must find a receive waiting: InfiniBand would stall, and iWARP would disconnect. So the
 * server returns a credit for each batch of receives that it has posted again.
 */
static void await_credits(struct link *link, uint64_t credits)
{
	await_receives(link, credits);
	while (link->receives_posted < link->received + link->plan.depth)
		post_receive(link);
}

static void await_room_at_server(struct link *link, uint32_t count)
{
	uint64_t wanted = link->messages + count;

	if (wanted > link->plan.depth)
		await_credits(link, howmany(wanted - link->plan.depth, link->batch));
}

static void send_batch(struct link *link, uint32_t count)
{
	await_room_at_server(link, count);
	while (count--)
		post_send(link, next_message(link), link->plan.size, count == 0);
}

void send_stream_run(struct link *link, struct round *round)
{
	stream(link, round, link->batch, send_batch);
}

/* An empty message ends the stream, and one credit more says that all of it was good. */
void send_stream_finish(struct link *link)
{
	await_room_at_server(link, 1);
	post_send(link, 0, 0, false);
	await_credits(link, link->messages / link->batch + 1);
}

void send_stream_serve(struct link *link)
{
	for (uint32_t owed = 0;;) {
		await_receives(link, link->messages + 1);
		if (link->received == link->messages + 1 && link->received_empty)
			break;
		if (link->plan.verify)
			pattern_check(link->memory + in_slot(link, link->messages), link->plan.size,
				      link->messages);
		link->messages++;
		post_receive(link);
		if (++owed == link->batch) {
			post_send(link, 0, 0, false);
			owed = 0;
		}
	}
	post_send(link, 0, 0, false);
}

static void write_batch(struct link *link, uint32_t count)
{
	while (count--) {
		size_t target = in_slot(link, link->messages);

		post_write(link, next_message(link), target, link->plan.size, count == 0);
	}
}

static void read_batch(struct link *link, uint32_t count)
{
	for (; count--; link->messages++)
		post_read(link, out_slot(link, link->messages), in_slot(link, link->messages),
			  link->plan.size, count == 0);
}

static void write_and_verify(struct link *link, uint32_t count)
{
	write_batch(link, count);
	target_sync(link);
}

static void read_and_verify(struct link *link, uint32_t count)
{
	read_batch(link, count);
	await_requests(link, 0);
	for (uint64_t message = link->messages - count; message < link->messages; message++)
		target_check_read(link, message);
}

void rdma_stream_run(struct link *link, struct round *round)
{
	bool writes = link->plan.test->operation == OPERATION_WRITE;

	/* A slot cannot be used again until it is checked, so the pipeline empties each time. */
	if (link->plan.verify)
		stream(link, round, link->plan.depth, writes ? write_and_verify : read_and_verify);
	else
		stream(link, round, link->batch, writes ? write_batch : read_batch);
}
