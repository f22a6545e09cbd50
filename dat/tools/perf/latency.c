/* One transfer at a time: ping-pongs of sends or of writes, and single reads. */
#include "dat/tools/perf/pattern.h"
#include "dat/tools/perf/tests.h"
#include "dat/tools/perf/transfer.h"

static bool by_send(const struct link *link)
{
	return link->plan.test->operation == OPERATION_SEND;
}

/* A message of a ping-pong is the pattern, if verified, and then a tag. */
static void give(struct link *link, uint8_t tag)
{
	uint32_t size = link->plan.size;
	uint8_t *data = link->memory + link->out;

	if (link->plan.verify)
		pattern_fill(data, size - 1, link->messages);
	data[size - 1] = tag;
	if (by_send(link))
		post_send(link, link->out, size, false);
	else
		post_tagged_write(link, link->out, link->in, size);
}

/* Returns whether the message was the last. */
static bool take(struct link *link)
{
	uint32_t size = link->plan.size;
	const uint8_t *data = link->memory + link->in;

	if (by_send(link)) {
		/* Replace the previous receive now, while the peer is the one at work. */
		if (link->messages > 1)
			post_receive(link);
		await_receives(link, link->messages);
	} else {
		await_tagged_write(link, link->in + size - 1, link->messages);
	}
	if (link->plan.verify)
		pattern_check(data, size - 1, link->messages);
	return is_last_tag(data[size - 1], link->messages);
}

static void ping_pong(struct link *link)
{
	give(link, tag_of(++link->messages));
	take(link);
}

void ping_pong_run(struct link *link, struct round *round)
{
	time_each(link, round, ping_pong);
}

void ping_pong_finish(struct link *link)
{
	link->messages++;
	give(link, TAG_LAST);
	take(link);
}

void ping_pong_serve(struct link *link)
{
	bool last;

	do {
		link->messages++;
		last = take(link);
		give(link, last ? TAG_LAST : tag_of(link->messages));
	} while (!last);
}

static void read_once(struct link *link)
{
	post_read(link, link->out, link->in, link->plan.size, true);
	await_requests(link, 0);
	if (link->plan.verify)
		target_check_read(link, 0);
}

void read_latency_run(struct link *link, struct round *round)
{
	time_each(link, round, read_once);
}
