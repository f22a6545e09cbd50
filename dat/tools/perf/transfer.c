/* Posting work on a link, and waiting for it in each mode. */
#include "dat/tools/perf/transfer.h"

#include <inttypes.h>
#include <sched.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"

/* A request's cookie is its number, counted from 1. */
#define RECEIVE_COOKIE 0

#define SPINS_PER_CLOCK_READ 64
/* After this long, whoever we wait for may well be waiting for our CPU. */
#define YIELD_AFTER (200 * MICROSECOND)

struct spin {
	unsigned int count;
	uint64_t since;
};

static void keep_spinning(const struct link *link, struct spin *spin)
{
	uint64_t now;

	if (++spin->count % SPINS_PER_CLOCK_READ)
		return;
	now = clock_now();
	if (!spin->since)
		spin->since = now;
	if (now - spin->since > link->adapter->timeout)
		adapter_time_out(link->adapter);
	if (now - spin->since > YIELD_AFTER)
		sched_yield();
}

static _Noreturn void fail_transfer(DAT_DTO_COMPLETION_STATUS status)
{
	static const char *const causes[] = {
		[DAT_DTO_ERR_FLUSHED] = "the peer has gone",
		[DAT_DTO_ERR_LOCAL_LENGTH] = "a message was too long for its buffer",
		[DAT_DTO_ERR_LOCAL_PROTECTION] = "local memory was not accessible",
		[DAT_DTO_ERR_REMOTE_ACCESS] = "the peer's memory was not accessible",
		[DAT_DTO_ERR_TRANSPORT] = "the peer stopped answering",
		[DAT_DTO_ERR_RECEIVER_NOT_READY] = "the peer had no receive posted",
	};
	bool known = status < sizeof(causes) / sizeof(*causes) && causes[status];

	fail("a transfer failed with DTO status %d: %s", status,
	     known ? causes[status] : "the connection broke");
}

static void count_completion(struct link *link, const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event->event_data.dto_completion_event_data;

	if (dto->status != DAT_DTO_SUCCESS)
		fail_transfer(dto->status);
	if (dto->user_cookie.as_64 != RECEIVE_COOKIE) {
		link->completed = dto->user_cookie.as_64;
		return;
	}
	link->received++;
	link->received_empty = dto->transfered_length == 0;
	if (!link->received_empty && dto->transfered_length != link->plan.size)
		fail("corrupt data: a message has %u bytes, not %u", dto->transfered_length,
		     link->plan.size);
}

static bool poll_completion(struct link *link)
{
	DAT_EVENT event;
	DAT_RETURN status = dat_evd_dequeue(link->completions, &event);

	if (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY)
		return false;
	must(status, "dequeue an event");
	count_completion(link, &event);
	return true;
}

static void await_completion(struct link *link)
{
	if (link->plan.mode == MODE_WAIT) {
		DAT_EVENT event;

		adapter_wait(link->adapter, link->completions, &event);
		count_completion(link, &event);
	} else {
		struct spin spin = { 0 };

		while (!poll_completion(link))
			keep_spinning(link, &spin);
	}
}

void await_requests(struct link *link, uint64_t outstanding)
{
	while (link->posted - link->completed > outstanding && link->completed < link->signalled)
		await_completion(link);
}

void await_receives(struct link *link, uint64_t count)
{
	while (link->received < count)
		await_completion(link);
}

static DAT_LMR_TRIPLET local_segment(const struct link *link, size_t offset, uint32_t size)
{
	return (DAT_LMR_TRIPLET){ (uintptr_t)link->memory + offset, size, link->region.local_key };
}

static DAT_RMR_TRIPLET remote_segment(const struct link *link, size_t offset, uint32_t size)
{
	return (DAT_RMR_TRIPLET){ link->peer.address + offset, size, link->peer.key };
}

/* Takes a place in the request queue, and returns the flags to post with. */
static DAT_COMPLETION_FLAGS begin_request(struct link *link, bool signal, DAT_DTO_COOKIE *cookie)
{
	await_requests(link, link->plan.depth - 1);
	cookie->as_64 = ++link->posted;
	if (!signal && link->posted - link->signalled < link->batch)
		return DAT_COMPLETION_SUPPRESS_FLAG;
	link->signalled = link->posted;
	return DAT_COMPLETION_DEFAULT_FLAG;
}

void post_send(struct link *link, size_t from, uint32_t size, bool signal)
{
	DAT_LMR_TRIPLET source = local_segment(link, from, size);
	DAT_DTO_COOKIE cookie;
	DAT_COMPLETION_FLAGS flags = begin_request(link, signal, &cookie);

	must(dat_ep_post_send(link->ep, size ? 1 : 0, &source, cookie, flags), "post a send");
}

void post_write(struct link *link, size_t from, size_t to, uint32_t size, bool signal)
{
	DAT_LMR_TRIPLET source = local_segment(link, from, size);
	DAT_RMR_TRIPLET target = remote_segment(link, to, size);
	DAT_DTO_COOKIE cookie;
	DAT_COMPLETION_FLAGS flags = begin_request(link, signal, &cookie);

	must(dat_ep_post_rdma_write(link->ep, 1, &source, cookie, &target, flags), "post a write");
}

void post_read(struct link *link, size_t from, size_t to, uint32_t size, bool signal)
{
	DAT_RMR_TRIPLET source = remote_segment(link, from, size);
	DAT_LMR_TRIPLET target = local_segment(link, to, size);
	DAT_DTO_COOKIE cookie;
	DAT_COMPLETION_FLAGS flags = begin_request(link, signal, &cookie);

	must(dat_ep_post_rdma_read(link->ep, 1, &target, cookie, &source, flags), "post a read");
}

void post_receive(struct link *link)
{
	DAT_LMR_TRIPLET target =
		local_segment(link, in_slot(link, link->receives_posted++), link->plan.size);
	DAT_DTO_COOKIE cookie = { .as_64 = RECEIVE_COOKIE };

	must(dat_ep_post_recv(link->ep, 1, &target, cookie, DAT_COMPLETION_DEFAULT_FLAG),
	     "post a receive");
}

void post_tagged_write(struct link *link, size_t from, size_t to, uint32_t size)
{
	post_write(link, from, to, size, false);
	if (link->plan.mode == MODE_WAIT)
		post_send(link, 0, 0, false);
}

uint8_t await_tagged_write(struct link *link, size_t tag, uint64_t number)
{
	const uint8_t *byte = link->memory + tag;
	struct spin spin = { 0 };

	if (link->plan.mode == MODE_WAIT) {
		await_receives(link, number);
		post_receive(link);
		return *byte;
	}
	while (__atomic_load_n(byte, __ATOMIC_ACQUIRE) == tag_of(number - 1)) {
		if (link->plan.mode == MODE_POLL)
			poll_completion(link);
		keep_spinning(link, &spin);
	}
	return *byte;
}

bool is_last_tag(uint8_t tag, uint64_t number)
{
	if (tag != TAG_LAST && tag != tag_of(number))
		fail("corrupt data: message %" PRIu64 " ends in 0x%02x, not 0x%02x", number, tag,
		     tag_of(number));
	return tag == TAG_LAST;
}
