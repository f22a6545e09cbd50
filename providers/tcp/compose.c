/* Turning requests and owed responses into frames. */
#include "providers/tcp/compose.h"

#include "providers/tcp/link.h"
#include "providers/tcp/requests.h"

/* A long run is confirmed in parts, so that its first requests complete while the rest flow. */
enum {
	CONFIRM_EVERY = 256 * 1024
};

struct composer {
	struct transport_link *link;
	struct batch *batch;
	struct cursor at;
	struct obstacle obstacle;
};

static bool add_read_response(struct composer *c, const struct frame *read)
{
	uint32_t done = c->at.response_offset;
	struct frame frame;
	struct pieces data;
	enum fault fault;

	frame.opcode = RDMAP_READ_RESPONSE;
	frame.length = frame_share(read->read.length - done);
	frame.last = done + frame.length == read->read.length;
	frame.key = read->read.sink_key;
	frame.offset = read->read.sink_offset + done;
	fault = key_resolve(c->link, read->read.source_key, read->read.source_offset + done,
			    frame.length, DAT_MEM_PRIV_REMOTE_READ_FLAG, &data);
	if (unlikely(fault)) {
		c->obstacle = (struct obstacle){ fault, read };
		return false;
	}
	batch_add(c->batch, &frame, &data);
	c->at.response += frame.last;
	c->at.response_offset = frame.last ? 0 : done + frame.length;
	c->at.requests_turn = frame.last && frame.length;
	return true;
}

static bool add_response(struct composer *c)
{
	struct frame *owed;

	if (c->at.response == c->link->responses.tail)
		return false;
	owed = ring_at(&c->link->responses, c->at.response);
	if (likely(owed->opcode == RDMAP_READ_REQUEST))
		return add_read_response(c, owed);
	owed->sequence = ++c->at.originals;
	batch_add(c->batch, owed, NULL);
	c->at.response++;
	return true;
}

static unsigned free_slots(const struct composer *c)
{
	return c->link->read_slots - (c->at.reads - c->link->awaited.head);
}

/* Adds a read or an atomic, whose response will confirm every request so far. */
static void add_question(struct composer *c, struct frame *frame, bool fetch)
{
	struct awaited *awaited = ring_at(&c->link->awaited, c->at.reads);

	*awaited = (struct awaited){ c->at.request, fetch };
	frame->last = true;
	frame->sequence = ++c->at.reads;
	batch_add(c->batch, frame, NULL);
	c->at.fetches += fetch;
	c->at.unconfirmed = 0;
}

static bool add_confirmation(struct composer *c)
{
	struct frame frame = {
		.opcode = RDMAP_READ_REQUEST,
		.read = { .sink_key = KEY_NONE, .source_key = KEY_NONE },
	};

	if (!c->at.unconfirmed)
		return false;
	add_question(c, &frame, false);
	return true;
}

static void add_fetch(struct composer *c, struct posted_request *request)
{
	struct frame frame = { .opcode = RDMAP_READ_REQUEST };
	bool swaps = request->opcode == OP_COMPARE_SWAP;

	if (request->opcode == OP_READ) {
		frame.read.sink_key = KEY_NONE;
		frame.read.length = request_buffer(request)->length;
		frame.read.source_key = request->remote_key;
		frame.read.source_offset = request->remote_address;
	} else {
		frame.opcode = RDMAP_ATOMIC_REQUEST;
		frame.atomic.operation = swaps ? ATOMIC_COMPARE_SWAP : ATOMIC_FETCH_ADD;
		frame.atomic.id = c->at.reads + 1;
		frame.atomic.key = request->remote_key;
		frame.atomic.address = request->remote_address;
		frame.atomic.operand = request->operand;
		frame.atomic.operand_mask = swaps ? UINT64_MAX : 0;
		frame.atomic.compare = request->compare;
		frame.atomic.compare_mask = UINT64_MAX;
	}
	c->at.request++;
	add_question(c, &frame, true);
	request->sequence = frame.sequence;
}

static void add_immediate(struct composer *c, struct posted_request *request)
{
	struct frame frame = {
		.opcode = request->solicited ? RDMAP_IMMEDIATE_SOLICITED : RDMAP_IMMEDIATE,
		.last = true,
		.sequence = ++c->at.sends,
		.immediate = { (uint32_t)request->operand, request_buffer(request)->length },
	};

	request->sequence = frame.sequence;
	batch_add(c->batch, &frame, NULL);
}

static void address_data(struct composer *c, struct posted_request *request, struct frame *frame)
{
	bool invalidates = request->opcode == OP_SEND_INVALIDATE;

	if (request->opcode != OP_SEND && !invalidates) {
		frame->opcode = RDMAP_WRITE;
		frame->key = request->remote_key;
		frame->offset = request->remote_address + c->at.request_offset;
		return;
	}
	if (request->solicited)
		frame->opcode =
			invalidates ? RDMAP_SEND_SOLICITED_INVALIDATE : RDMAP_SEND_SOLICITED;
	else
		frame->opcode = invalidates ? RDMAP_SEND_INVALIDATE : RDMAP_SEND;
	frame->key = invalidates ? request->remote_key : 0;
	frame->offset = c->at.request_offset;
	frame->sequence = request->sequence = c->at.sends + 1;
	c->at.sends += frame->last;
}

static bool add_data(struct composer *c, struct posted_request *request)
{
	const struct buffer *buffer = request_buffer(request);
	uint32_t done = c->at.request_offset;
	struct pieces data;
	struct frame frame;

	frame.length = frame_share(buffer->length - done);
	frame.last = done + frame.length == buffer->length;
	if (unlikely(!buffer_resolve(buffer, c->link->pd, done, frame.length,
				     DAT_MEM_PRIV_LOCAL_READ_FLAG, &data))) {
		c->obstacle = (struct obstacle){ FAULT_LOCAL_KEY, NULL };
		return false;
	}
	address_data(c, request, &frame);
	batch_add(c->batch, &frame, &data);
	if (frame.last && request->opcode == OP_WRITE_IMMEDIATE)
		add_immediate(c, request);
	if (c->link->confirms)
		c->at.unconfirmed = MIN(c->at.unconfirmed + frame.length + 1, CONFIRM_EVERY);
	c->at.request += frame.last;
	c->at.request_offset = frame.last ? 0 : done + frame.length;
	c->at.within_request = !frame.last;
	return true;
}

/*
 * Data waits for a free slot too. Its batch can then always end in a confirmation, which a peer
 * that closes on seeing the data answers first.
 */
static struct posted_request *ready_request(const struct composer *c)
{
	const struct transport_link *link = c->link;
	uint32_t fetching = c->at.fetches - link->fetches_done;
	struct posted_request *request;

	if (c->at.request == link->requests.tail)
		return NULL;
	request = ring_at(&link->requests, c->at.request);
	if ((request->fence && fetching) ||
	    (request_is_fetch(request) && fetching >= MAX(link->consumer_reads, 1U)))
		return NULL;
	if (!link->read_slots || (!link->confirms && !request_is_fetch(request)))
		return request;
	return free_slots(c) ? request : NULL;
}

static bool confirmation_is_due(const struct composer *c)
{
	struct posted_request *next;

	if (c->at.within_request)
		return false;
	next = ready_request(c);
	return !next || (free_slots(c) > 1 &&
			 (request_buffer(next)->length >= CONFIRM_EVERY - c->at.unconfirmed ||
			  !batch_has_room(c->batch)));
}

static bool add_request(struct composer *c)
{
	struct posted_request *request = ready_request(c);

	if (!request)
		return false;
	if (request_is_local(request)) {
		c->at.request++;
	} else if (!request_is_fetch(request)) {
		if (!add_data(c, request))
			return false;
	} else if (c->link->read_slots) {
		add_fetch(c, request);
	} else {
		c->obstacle = (struct obstacle){ FAULT_NO_READS, NULL };
		return false;
	}
	c->at.requests_turn = false;
	if (confirmation_is_due(c))
		add_confirmation(c);
	return true;
}

static bool add_nudge(struct composer *c)
{
	struct frame frame = { .opcode = RDMAP_WRITE, .last = true, .key = KEY_NONE };

	/* A notice vouches for earlier reads too, so it follows their responses. */
	if (likely(!c->at.nudge_due) || c->at.response != c->link->responses.tail)
		return false;
	frame.offset = hold_notice(c->link);
	batch_add(c->batch, &frame, NULL);
	c->at.nudge_due = false;
	c->at.nudges++;
	return true;
}

/* Messages are not interleaved: siw would refuse that. */
static bool add_step(struct composer *c)
{
	bool requests_first = c->at.within_request || c->at.requests_turn;

	if (!requests_first && add_response(c))
		return true;
	if (c->at.response_offset)
		return false;
	if (!c->at.within_request && add_nudge(c))
		return true;
	if (add_request(c))
		return true;
	if (c->at.within_request)
		return false;
	return add_confirmation(c) || (requests_first && add_response(c));
}

struct obstacle compose(struct transport_link *link, struct batch *batch)
{
	struct composer c = { link, batch, link->tx.cursor, { FAULT_NONE, NULL } };

	batch_start(batch, link->crc, false);
	while (batch_has_room(batch) && add_step(&c))
		batch_end_step(batch, &c.at);
	return c.obstacle;
}

void compose_farewell(struct transport_link *link, struct batch *batch, enum fault fault,
		      const struct frame *culprit)
{
	struct composer c = { link, batch, link->tx.cursor, { FAULT_NONE, NULL } };
	struct frame frame = { .opcode = RDMAP_TERMINATE, .last = true, .sequence = 1 };
	uint8_t payload[TERMINATE_PAYLOAD_MAX];

	batch_start(batch, link->crc, true);
	while (batch_has_room(batch) && add_response(&c))
		;
	if (!fault)
		return;
	frame.length = terminate_encode(payload, fault, culprit);
	batch_add(batch, &frame, &(struct pieces){ 1, { { payload, frame.length } } });
}
