/* Posting work requests, waiting for them in each mode, and checking their data. */
#include "dat/tools/perf/transfer.h"

#include <endian.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>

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

static void keep_spinning(const struct conn *conn, struct spin *spin)
{
	uint64_t now;

	if (++spin->count % SPINS_PER_CLOCK_READ)
		return;
	now = clock_now();
	if (!spin->since)
		spin->since = now;
	if (now - spin->since > conn->adapter->timeout)
		adapter_time_out(conn->adapter);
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

static void count_completion(struct conn *conn, const DAT_EVENT *event)
{
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event->event_data.dto_completion_event_data;

	if (dto->status != DAT_DTO_SUCCESS)
		fail_transfer(dto->status);
	if (dto->user_cookie.as_64 != RECEIVE_COOKIE) {
		conn->completed = dto->user_cookie.as_64;
		return;
	}
	conn->received++;
	conn->received_empty = dto->transfered_length == 0;
	if (!conn->received_empty && dto->transfered_length != conn->plan.size)
		fail("corrupt data: a message has %u bytes, not %u", dto->transfered_length,
		     conn->plan.size);
}

static bool poll_completion(struct conn *conn)
{
	DAT_EVENT event;
	DAT_RETURN status = dat_evd_dequeue(conn->dto_evd, &event);

	if (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY)
		return false;
	must(status, "dequeue an event");
	count_completion(conn, &event);
	return true;
}

static void await_completion(struct conn *conn)
{
	if (conn->plan.mode == MODE_WAIT) {
		DAT_EVENT event;

		adapter_wait(conn->adapter, conn->dto_evd, false, &event);
		count_completion(conn, &event);
	} else {
		struct spin spin = { 0 };

		while (!poll_completion(conn))
			keep_spinning(conn, &spin);
	}
}

void await_requests(struct conn *conn, uint64_t outstanding)
{
	while (conn->posted - conn->completed > outstanding && conn->completed < conn->signalled)
		await_completion(conn);
}

void await_receives(struct conn *conn, uint64_t count)
{
	while (conn->received < count)
		await_completion(conn);
}

static DAT_LMR_TRIPLET local_segment(const struct conn *conn, size_t offset, uint32_t size)
{
	return (DAT_LMR_TRIPLET){ (uintptr_t)conn->memory + offset, size, conn->region.lkey };
}

static DAT_RMR_TRIPLET remote_segment(const struct conn *conn, size_t offset, uint32_t size)
{
	return (DAT_RMR_TRIPLET){ conn->peer.address + offset, size, conn->peer.key };
}

/* Takes a place in the request queue, and returns the flags to post with. */
static DAT_COMPLETION_FLAGS begin_request(struct conn *conn, bool signal, DAT_DTO_COOKIE *cookie)
{
	await_requests(conn, conn->plan.depth - 1);
	cookie->as_64 = ++conn->posted;
	if (!signal && conn->posted - conn->signalled < conn->batch)
		return DAT_COMPLETION_SUPPRESS_FLAG;
	conn->signalled = conn->posted;
	return DAT_COMPLETION_DEFAULT_FLAG;
}

void post_send(struct conn *conn, size_t from, uint32_t size, bool signal)
{
	DAT_LMR_TRIPLET source = local_segment(conn, from, size);
	DAT_DTO_COOKIE cookie;
	DAT_COMPLETION_FLAGS flags = begin_request(conn, signal, &cookie);

	must(dat_ep_post_send(conn->ep, size ? 1 : 0, &source, cookie, flags), "post a send");
}

void post_write(struct conn *conn, size_t from, size_t to, uint32_t size, bool signal)
{
	DAT_LMR_TRIPLET source = local_segment(conn, from, size);
	DAT_RMR_TRIPLET target = remote_segment(conn, to, size);
	DAT_DTO_COOKIE cookie;
	DAT_COMPLETION_FLAGS flags = begin_request(conn, signal, &cookie);

	must(dat_ep_post_rdma_write(conn->ep, 1, &source, cookie, &target, flags), "post a write");
}

void post_read(struct conn *conn, size_t from, size_t to, uint32_t size, bool signal)
{
	DAT_RMR_TRIPLET source = remote_segment(conn, from, size);
	DAT_LMR_TRIPLET target = local_segment(conn, to, size);
	DAT_DTO_COOKIE cookie;
	DAT_COMPLETION_FLAGS flags = begin_request(conn, signal, &cookie);

	must(dat_ep_post_rdma_read(conn->ep, 1, &target, cookie, &source, flags), "post a read");
}

void post_receive(struct conn *conn)
{
	DAT_LMR_TRIPLET target =
		local_segment(conn, in_slot(conn, conn->receives_posted++), conn->plan.size);
	DAT_DTO_COOKIE cookie = { .as_64 = RECEIVE_COOKIE };

	must(dat_ep_post_recv(conn->ep, 1, &target, cookie, DAT_COMPLETION_DEFAULT_FLAG),
	     "post a receive");
}

void fill_receive_queue(struct conn *conn)
{
	while (conn->receives_posted < conn->received + conn->plan.depth)
		post_receive(conn);
}

void post_tagged_write(struct conn *conn, size_t from, size_t to, uint32_t size)
{
	post_write(conn, from, to, size, false);
	if (conn->plan.mode == MODE_WAIT)
		post_send(conn, 0, 0, false);
}

uint8_t await_tagged_write(struct conn *conn, size_t tag, uint64_t number)
{
	const uint8_t *byte = conn->memory + tag;
	struct spin spin = { 0 };

	if (conn->plan.mode == MODE_WAIT) {
		await_receives(conn, number);
		post_receive(conn);
		return *byte;
	}
	while (__atomic_load_n(byte, __ATOMIC_ACQUIRE) == tag_of(number - 1)) {
		if (conn->plan.mode == MODE_POLL)
			poll_completion(conn);
		keep_spinning(conn, &spin);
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

#define WORD sizeof(uint64_t)

/* In little-endian order, so that unlike hosts agree. */
static uint64_t word_at(uint64_t message, size_t offset)
{
	uint64_t word = (message + 1) * 0x9e3779b97f4a7c15 + offset * 0x2545f4914f6cdd1d;

	return htole64(word ^ word >> 32);
}

static uint8_t byte_at(uint64_t message, size_t offset)
{
	return (uint8_t)(le64toh(word_at(message, offset - offset % WORD)) >> offset % WORD * 8);
}

void pattern_fill(uint8_t *data, size_t size, uint64_t message)
{
	size_t offset = 0;

	for (; offset + WORD <= size; offset += WORD) {
		uint64_t word = word_at(message, offset);

		memcpy(data + offset, &word, WORD);
	}
	for (; offset < size; offset++)
		data[offset] = byte_at(message, offset);
}

void pattern_check(const uint8_t *data, size_t size, uint64_t message)
{
	size_t offset = 0;

	for (; offset + WORD <= size; offset += WORD) {
		uint64_t word = word_at(message, offset);

		if (memcmp(data + offset, &word, WORD) != 0)
			break;
	}
	for (; offset < size; offset++)
		if (data[offset] != byte_at(message, offset))
			fail("corrupt data: byte %zu of message %" PRIu64 " is 0x%02x, not 0x%02x",
			     offset, message, data[offset], byte_at(message, offset));
}
