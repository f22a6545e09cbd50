/* Steps that post work, which must complete exactly once with its data intact. */
#include <stdio.h>
#include <string.h>

#include "test/stress/race/round.h"

enum kind {
	SEND,
	WRITE,
	WRITE_IMMEDIATE,
	READ,
	FETCH_ADD,
	COMPARE_SWAP,
	BIND,
	RECEIVE,
	SHARED_RECEIVE,
};

/* Besides these, an operation's state is its cookie while it is posted. */
enum {
	IDLE,
	HELD,
};

enum {
	SENT = 1,
	ARRIVED = 2
};

/* Each owns the cell of its index on both hosts. */
static struct operation {
	_Atomic uint64_t state;
	enum kind kind;
	struct host *host;
	struct endpoint *endpoint;
	uint32_t serial, length;
	bool suppressed;
	DAT_LMR_HANDLE lmr; /* of its own, or NULL */
} operations[OPERATIONS_MAX];

struct header {
	uint32_t serial, length;
};

static atomic_uint serials, suppressions;
static atomic_uchar messages[SERIALS_MAX];

void forget_operations(void)
{
	memset(operations, 0, sizeof(operations));
	memset(messages, 0, sizeof(messages));
	serials = suppressions = 0;
}

static uint8_t *cell(const struct operation *op, const struct host *host)
{
	return host->side.buffer.bytes + (op - operations) * world.cell_size;
}

static uint64_t cookie_of(const struct operation *op)
{
	return (uint64_t)op->serial * OPERATIONS_MAX + (op - operations);
}

/* Requests can use up their cells. Receives keep half, which is more than all the queues hold. */
static struct operation *claim(struct host *host, enum kind kind, size_t length)
{
	struct operation *op = &operations[2 * below(world.cells / 2) + (kind >= RECEIVE)];

	if (!atomic_compare_exchange_strong(&op->state, &(uint64_t){ IDLE }, HELD))
		return NULL;
	op->kind = kind;
	op->host = host;
	op->endpoint = any_endpoint(host);
	op->serial = ++serials;
	op->length = length;
	op->suppressed = false;
	op->lmr = NULL;
	return op;
}

/* The operation's memory in pieces, under the host's key or one of its own. Returns how many. */
static int scatter(struct operation *op, DAT_LMR_TRIPLET segments[SEGMENTS], bool whole)
{
	const struct side *side = &op->host->side;
	int count = whole ? 1 : 1 + (int)below(SEGMENTS);
	DAT_LMR_CONTEXT key = side->buffer.key;
	uint8_t *bytes = cell(op, op->host);
	uint32_t left = op->length;

	if (op->kind < BIND && !op->suppressed && one_in(32))
		CALL(dat_lmr_create(side->ia, DAT_MEM_TYPE_VIRTUAL,
				    (DAT_REGION_DESCRIPTION){ .for_va = bytes }, world.cell_size,
				    side->pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &op->lmr, &key,
				    NULL, NULL, NULL),
		     0);
	for (int i = 0; i < count; i++) {
		uint32_t length = i == count - 1 ? left : below(left + 1);

		segments[i] = (DAT_LMR_TRIPLET){ (uintptr_t)bytes, length, key };
		bytes += length;
		left -= length;
	}
	return count;
}

static void release(struct operation *op, bool reusable)
{
	if (op->lmr)
		CALL(dat_lmr_free(op->lmr), 0);
	op->state = reusable ? IDLE : HELD;
}

/* From here on, another thread may be completing the operation. */
static void publish(struct operation *op)
{
	op->state = cookie_of(op);
}

#define POST(op, call, allowed)                                                                    \
	count_post(op, CALL((publish(op), call), MAY(DAT_INSUFFICIENT_RESOURCES) | (allowed)))

static bool count_post(struct operation *op, bool posted)
{
	if (!posted) {
		CHECK_EQ(atomic_exchange(&op->state, HELD), cookie_of(op));
		suppressions -= op->suppressed;
		release(op, true);
	}
	totals.operations += posted;
	return posted;
}

void step_receive(struct host *host)
{
	bool cut = world.hazards && !world.settling && one_in(200);
	struct operation *op = claim(host, RECEIVE, cut ? 1 : world.cell_size);
	DAT_LMR_TRIPLET local[SEGMENTS];
	struct endpoint *endpoint;
	DAT_DTO_COOKIE cookie;
	int count;

	if (!op)
		return;
	endpoint = op->endpoint;
	cookie = COOKIE(cookie_of(op));
	count = scatter(op, local, false);
	if (endpoint->uses_srq) {
		op->kind = SHARED_RECEIVE;
		POST(op, dat_srq_post_recv(host->srq, count, local, cookie), 0);
	} else {
		POST(op, dat_ep_post_recv(endpoint->handle, count, local, cookie, 0),
		     if_freed(endpoint));
	}
}

static bool is_atomic(enum kind kind)
{
	return kind == FETCH_ADD || kind == COMPARE_SWAP;
}

/* Data is the pattern that the serial number seeds. A message begins with a header. */
static void prepare_data(const struct operation *op)
{
	uint8_t *local = cell(op, op->host), *remote = cell(op, op->host->peer);

	if (is_atomic(op->kind)) {
		*(uint64_t *)remote = op->serial;
	} else if (op->kind == SEND) {
		*(struct header *)local = (struct header){ op->serial, op->length };
		fill(local + sizeof(struct header), op->length - sizeof(struct header), op->serial);
	} else {
		fill(op->kind == READ ? remote : local, op->length, op->serial);
	}
}

/* Both atomics double the target. */
static DAT_RETURN issue(struct operation op, uint64_t number, int count, DAT_LMR_TRIPLET *local,
			DAT_RMR_TRIPLET *remote, unsigned flags)
{
	DAT_EP_HANDLE ep = op.endpoint->handle;
	DAT_DTO_COOKIE cookie = COOKIE(number);

	switch (op.kind) {
	case SEND:
		if (remote->rmr_context == op.host->peer->side.buffer.remote_key)
			return dat_ep_post_send(ep, count, local, cookie, flags);
		return dat_ep_post_send_with_invalidate(ep, count, local, cookie, flags, DAT_TRUE,
							remote->rmr_context);
	case WRITE:
		return dat_ep_post_rdma_write(ep, count, local, cookie, remote, flags);
	case WRITE_IMMEDIATE:
		return dat_ib_post_rdma_write_immed(ep, count, local, cookie, remote, ~op.length,
						    flags);
	case READ:
		return dat_ep_post_rdma_read(ep, count, local, cookie, remote, flags);
	case FETCH_ADD:
		return dat_ib_post_fetch_and_add(ep, op.serial, local, cookie, remote, flags);
	default:
		return dat_ib_post_cmp_and_swap(ep, op.serial, 2 * op.serial, local, cookie, remote,
						flags);
	}
}

static struct operation *claim_request(struct host *host)
{
	enum kind kind = one_in(3) ? SEND : below(BIND);
	size_t most = one_in(2) ? 64 : world.cell_size;
	struct operation *op;

	if ((is_atomic(kind) && !world.atomics) || (kind == WRITE_IMMEDIATE && !world.immediates) ||
	    serials >= SERIALS_MAX / 2)
		return NULL;
	op = claim(host, kind,
		   is_atomic(kind) ? 8
		   : kind == SEND  ? 8 + below(most - 7)
				   : below(most + 1));
	/* Work that is flushed costs its cell, so most waits for a connection. */
	if (op && !op->endpoint->established && !one_in(16)) {
		release(op, true);
		return NULL;
	}
	/* So does work that is suppressed. */
	if (op && suppressions < world.cells / 8 && one_in(8)) {
		op->suppressed = true;
		suppressions++;
	}
	return op;
}

void step_request(struct host *host)
{
	struct operation *op = claim_request(host);
	unsigned flags = one_in(8) && world.fences ? DAT_COMPLETION_BARRIER_FENCE_FLAG : 0;
	DAT_RMR_CONTEXT window = host->peer->window_key;
	DAT_LMR_TRIPLET local[SEGMENTS];
	DAT_LMR_HANDLE freed_early = NULL;
	DAT_RMR_TRIPLET remote;
	struct operation copy;
	uint64_t cookie;
	int count;

	if (!op)
		return;
	prepare_data(op);
	count = scatter(op, local, is_atomic(op->kind) || op->kind == READ);
	remote = (DAT_RMR_TRIPLET){ (uintptr_t)cell(op, host->peer), op->length,
				    host->peer->side.buffer.remote_key };
	if (world.hazards && window && one_in(32))
		remote.rmr_context = window;
	if (world.hazards && one_in(2)) {
		freed_early = op->lmr;
		op->lmr = NULL;
	}
	if (op->suppressed)
		flags |= DAT_COMPLETION_SUPPRESS_FLAG;
	copy = *op;
	cookie = cookie_of(op);
	POST(op, issue(copy, cookie, count, local, &remote, flags),
	     MAY(DAT_INVALID_STATE) | if_freed(copy.endpoint));
	if (freed_early)
		CALL(dat_lmr_free(freed_early), 0);
}

void step_bind(struct host *host)
{
	const struct buffer *buffer = &host->side.buffer;
	DAT_LMR_TRIPLET range = *LOCAL(*buffer, 0, one_in(4) ? 0 : buffer->size);
	DAT_RMR_HANDLE rmr = host->windows[below(WINDOWS)];
	struct operation *op = rmr ? claim(host, BIND, 0) : NULL;
	DAT_RMR_CONTEXT key = 0;
	DAT_RMR_COOKIE cookie;
	DAT_EP_HANDLE ep;

	if (!op)
		return;
	ep = op->endpoint->handle;
	cookie.as_64 = cookie_of(op);
	if (POST(op,
		 dat_rmr_bind(rmr, buffer->lmr, &range, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, ep,
			      cookie, 0, &key),
		 MAY(DAT_INVALID_STATE) | MAY(DAT_INVALID_HANDLE)))
		host->window_key = key;
}

/* Freeing a window whose bind is still posted fails the bind, so that is a hazard. */
void step_replace_window(struct host *host)
{
	_Atomic(DAT_RMR_HANDLE) *slot = &host->windows[below(WINDOWS)];
	DAT_RMR_HANDLE rmr = NULL;

	if ((*slot && !world.hazards) || world.windows_made++ >= OBJECTS_MAX)
		return;
	CALL((one_in(2) ? dat_rmr_create : dat_rmr_create_for_ep)(host->side.pz, &rmr),
	     MAY(DAT_MODEL_NOT_SUPPORTED));
	if (world.hazards)
		rmr = atomic_exchange(slot, rmr);
	else if (atomic_compare_exchange_strong(slot, &(DAT_RMR_HANDLE){ NULL }, rmr))
		return;
	if (rmr)
		CALL(dat_rmr_free(rmr), 0);
}

static void check_arrival(const struct operation *op, const DAT_EVENT *event)
{
	uint32_t length = event->event_data.dto_completion_event_data.transfered_length;
	const struct header *header = (const struct header *)cell(op, op->host);
	DAT_IB_EXTENSION_EVENT_DATA extension;

	if (event->event_number != DAT_DTO_COMPLETION_EVENT) {
		memcpy(&extension, event->event_extension_data, sizeof(extension));
		CHECK_EQ(extension.val.immed.data, ~length);
		return;
	}
	CHECK_EQ(header->length, length);
	CHECK_AT_MOST(header->serial, serials);
	check_filled(header + 1, length - sizeof(*header), header->serial);
	if (atomic_fetch_or(&messages[header->serial], ARRIVED) & ARRIVED)
		fail("message %u arrived twice", header->serial);
}

static void check_success(const struct operation *op, const DAT_EVENT *event)
{
	const uint8_t *local = cell(op, op->host), *remote = cell(op, op->host->peer);

	CHECK(!op->suppressed);
	totals.successes++;
	if (op->kind >= RECEIVE) {
		check_arrival(op, event);
	} else if (is_atomic(op->kind)) {
		CHECK_EQ(*(const uint64_t *)local, op->serial);
		CHECK_EQ(*(const uint64_t *)remote, 2 * op->serial);
	} else if (op->kind != BIND) {
		CHECK_EQ(event->event_data.dto_completion_event_data.transfered_length, op->length);
		if (op->kind == SEND)
			messages[op->serial] |= SENT;
		else
			check_filled(op->kind == READ ? local : remote, op->length, op->serial);
	}
}

void on_completion(const DAT_EVENT *event)
{
	const DAT_RMR_BIND_COMPLETION_EVENT_DATA *bind =
		&event->event_data.rmr_completion_event_data;
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event->event_data.dto_completion_event_data;
	bool binds = event->event_number == DAT_RMR_BIND_COMPLETION_EVENT;
	uint64_t cookie = binds ? bind->user_cookie.as_64 : dto->user_cookie.as_64;
	DAT_DTO_COMPLETION_STATUS status = binds ? bind->status : dto->status;
	struct operation *op = &operations[cookie % OPERATIONS_MAX];

	if (cookie < OPERATIONS_MAX ||
	    !atomic_compare_exchange_strong(&op->state, &(uint64_t){ cookie }, HELD))
		fail("operation %#lx completed (status %d) but is not posted", cookie, status);
	CHECK_EQ(binds, op->kind == BIND);
	if (!binds && op->kind != SHARED_RECEIVE)
		CHECK_EQ(dto->ep_handle, op->endpoint->handle);
	if (status == DAT_DTO_SUCCESS)
		check_success(op, event);
	else if (status != DAT_DTO_ERR_FLUSHED &&
		 (status != DAT_DTO_ERR_TRANSPORT || world.unbreakable) && !world.hazards &&
		 !world.closing)
		fail("a sound operation of kind %d failed with status %d", op->kind, status);
	/* After RDMA that failed here, the peer may still be working on its cell. */
	release(op, status == DAT_DTO_SUCCESS || op->kind == SEND || op->kind >= BIND);
}

static bool is_owed(const struct operation *op)
{
	return op->state > HELD && !op->suppressed;
}

bool requests_pending(void)
{
	for (unsigned i = 0; i < world.cells; i++)
		if (is_owed(&operations[i]) && operations[i].kind < RECEIVE)
			return true;
	return false;
}

void show_pending_requests(void)
{
	for (const struct operation *op = operations; op < operations + world.cells; op++)
		if (op->state > HELD && op->kind < RECEIVE)
			fprintf(stderr, "request %u on %p: kind %d, %u bytes%s\n", op->serial,
				op->endpoint->handle, op->kind, op->length,
				op->suppressed ? ", suppressed" : "");
}

/* Every endpoint has been freed and every EVD read. */
void audit_operations(void)
{
	for (int i = 0; i < 2; i++) {
		const struct host *host = &world.hosts[i];
		DAT_SRQ_PARAM srq = { 0 };
		int untaken = 0;

		for (const struct operation *op = operations; op < operations + world.cells; op++) {
			if (is_owed(op) && op->kind != SHARED_RECEIVE)
				fail("an operation of kind %d never completed", op->kind);
			untaken += is_owed(op) && op->host == host;
		}
		if (host->srq)
			CALL(dat_srq_query(host->srq, DAT_SRQ_FIELD_ALL, &srq), 0);
		CHECK_EQ(srq.available_dto_count, untaken);
		CHECK_EQ(srq.outstanding_dto_count, untaken);
	}
	for (unsigned serial = 0; serial < SERIALS_MAX; serial++)
		if (messages[serial] == SENT)
			fail("message %u was sent with success but never arrived", serial);
}
