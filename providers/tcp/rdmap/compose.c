/* Turning requests and owed responses into frames. */
#include "providers/tcp/rdmap/compose.h"

#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/rdmap/recv_queue.h"
#include "providers/tcp/rdmap/send_queue.h"

enum {
	/* A long run is confirmed in parts, so that its first requests complete while the rest
	 * flow. */
	CONFIRM_EVERY = 256 * 1024,
	TCP_BATCH_SIZE = (1 << 20) + 4096,
	/* A ring takes several records, so that its two ends copy at the same time. */
	FRAMES_PER_RING = 8,
	BATCHES_PER_RING = 16,
};

struct composer {
	struct transport_qp *qp;
	struct batch *batch;
	struct cursor at;
	struct tx_error tx_error;
	bool is_last; /* the QP has ended */
};

static OUT_OF_LINE uint32_t long_local_share(struct composer *c, uint32_t left, bool *lends)
{
	const struct local *local = c->qp->local;
	uint32_t most = MIN(local->shm.ring_size / FRAMES_PER_RING, FRAME_PAYLOAD_MAX);

	*lends = left >= LOAN_MIN && local->pid && !local->loan_refused && !c->is_last &&
		 load_acquire(&local->shm.peer->pulls);
	if (*lends && c->batch->step_count) {
		c->batch->enough = 0;
		return 0;
	}
	if (*lends)
		return MIN(left - TAIL_SIZE, LOAN_MAX);
	return left <= most ? left : MIN(left - TAIL_SIZE, most);
}

/*
 * Sets the length of the next frame, when @left bytes remain. The last has the whole tail. False
 * if it has to start a batch.
 */
static bool choose_share(struct composer *c, uint32_t left, struct frame *frame, bool *lends)
{
	*lends = false;
	if (likely(left <= SHM_RING_MIN / FRAMES_PER_RING))
		frame->length = left;
	else
		frame->length = c->qp->local ? long_local_share(c, left, lends) : frame_share(left);
	frame->last = frame->length == left;
	return frame->length || frame->last;
}

static void add_payload(struct composer *c, const struct frame *frame, const struct iov_list *data,
			bool lends)
{
	if (unlikely(lends))
		batch_lend(c->batch, frame, data);
	else
		batch_add(c->batch, frame, data);
}

static bool add_read_response(struct composer *c, const struct frame *read)
{
	uint32_t done = c->at.response_offset;
	struct frame frame;
	struct iov_list data;
	enum fault fault;
	bool lends;

	if (!choose_share(c, read->read.length - done, &frame, &lends))
		return false;
	frame.opcode = RDMAP_READ_RESPONSE;
	frame.key = read->read.sink_key;
	frame.offset = read->read.sink_offset + done;
	fault = key_resolve(c->qp->pd, c->qp, read->read.source_key,
			    read->read.source_offset + done, frame.length,
			    DAT_MEM_PRIV_REMOTE_READ_FLAG, &data);
	if (unlikely(fault)) {
		c->tx_error = (struct tx_error){ fault, read };
		return false;
	}
	add_payload(c, &frame, &data, lends);
	c->at.response += frame.last;
	c->at.response_offset = frame.last ? 0 : done + frame.length;
	c->at.requests_turn = frame.last && frame.length;
	return true;
}

static bool add_response(struct composer *c)
{
	struct frame *owed;

	if (c->at.response == c->qp->responses.tail)
		return false;
	owed = ring_at(&c->qp->responses, c->at.response);
	if (likely(owed->opcode == RDMAP_READ_REQUEST))
		return add_read_response(c, owed);
	owed->sequence = ++c->at.atomic_responses;
	batch_add(c->batch, owed, NULL);
	c->at.response++;
	return true;
}

static unsigned free_slots(const struct composer *c)
{
	return c->qp->read_slots - (c->at.reads - c->qp->orq.head);
}

/* Adds a read or an atomic, whose response will confirm every request so far. */
static void add_read_request(struct composer *c, struct frame *frame, bool rd_atomic)
{
	struct orq_entry *entry = ring_at(&c->qp->orq, c->at.reads);

	*entry = (struct orq_entry){ c->at.request, rd_atomic };
	frame->last = true;
	frame->sequence = ++c->at.reads;
	batch_add(c->batch, frame, NULL);
	c->at.rd_atomics += rd_atomic;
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
	add_read_request(c, &frame, false);
	return true;
}

static void add_rd_atomic(struct composer *c, struct send_wqe *request)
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
	add_read_request(c, &frame, true);
	request->sequence = frame.sequence;
}

static void add_immediate(struct composer *c, struct send_wqe *request)
{
	struct frame frame = {
		.opcode = request->solicited ? RDMAP_IMMEDIATE_SOLICITED : RDMAP_IMMEDIATE,
		.last = true,
		.sequence = ++c->at.sends,
		.immediate = { (uint32_t)request->operand, request_buffer(request)->length },
	};

	request->sequence = frame.sequence;
	request->messages = ++c->at.messages;
	batch_add(c->batch, &frame, NULL);
}

static void add_immediate_again(struct composer *c, struct send_wqe *request)
{
	add_immediate(c, request);
	c->at.data_placed = false;
	c->at.unconfirmed = 1;
	c->at.request++;
}

static void address_data(struct composer *c, struct send_wqe *request, struct frame *frame)
{
	bool invalidates = request->opcode == OP_SEND_INVALIDATE;

	if (request->opcode != OP_SEND && !invalidates) {
		frame->opcode = RDMAP_WRITE;
		frame->key = request->remote_key;
		/* No address of an empty write may pass for an acknowledgement. */
		frame->offset = frame->length ? request->remote_address + c->at.request_offset : 0;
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

static bool add_data(struct composer *c, struct send_wqe *request)
{
	const struct buffer *buffer = request_buffer(request);
	uint32_t done = c->at.request_offset;
	struct iov_list data;
	struct frame frame;
	bool lends, counts;

	if (!choose_share(c, buffer->length - done, &frame, &lends))
		return false;
	if (unlikely(!buffer_resolve(buffer, c->qp->pd, done, frame.length,
				     DAT_MEM_PRIV_LOCAL_READ_FLAG, &data))) {
		c->tx_error = (struct tx_error){ FAULT_LOCAL_KEY, NULL };
		return false;
	}
	address_data(c, request, &frame);
	add_payload(c, &frame, &data, lends);
	counts = frame.length || frame.opcode != RDMAP_WRITE;
	request->messages = c->at.messages + 1;
	c->at.messages += frame.last && counts;
	if (frame.last && request->opcode == OP_WRITE_IMMEDIATE)
		add_immediate(c, request);
	if (c->qp->local ? !counts : c->qp->confirms)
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
static struct send_wqe *ready_request(const struct composer *c)
{
	const struct transport_qp *qp = c->qp;
	uint32_t rd_atomics_out = c->at.rd_atomics - qp->rd_atomics_done;
	struct send_wqe *request;

	if (c->at.request == qp->sq.tail || c->at.request - qp->sq.head >= qp->tx.window)
		return NULL;
	request = ring_at(&qp->sq, c->at.request);
	if ((request->fence && rd_atomics_out) ||
	    (is_rd_atomic(request) && rd_atomics_out >= MAX(qp->consumer_reads, 1U)))
		return NULL;
	if (!qp->read_slots || (!qp->confirms && !is_rd_atomic(request)))
		return request;
	return free_slots(c) ? request : NULL;
}

static bool confirmation_is_due(const struct composer *c)
{
	struct send_wqe *next;

	if (c->at.within_request)
		return false;
	next = ready_request(c);
	return !next || (free_slots(c) > 1 &&
			 (request_buffer(next)->length >= CONFIRM_EVERY - c->at.unconfirmed ||
			  !batch_has_room(c->batch)));
}

static bool add_request(struct composer *c)
{
	struct send_wqe *request = ready_request(c);

	if (!request)
		return false;
	if (request_is_local(request)) {
		c->at.request++;
	} else if (unlikely(c->at.data_placed)) {
		add_immediate_again(c, request);
	} else if (!is_rd_atomic(request)) {
		if (!add_data(c, request))
			return false;
	} else if (c->qp->read_slots) {
		add_rd_atomic(c, request);
	} else {
		c->tx_error = (struct tx_error){ FAULT_NO_READS, NULL };
		return false;
	}
	c->at.requests_turn = false;
	if (confirmation_is_due(c))
		add_confirmation(c);
	return true;
}

static struct frame make_credit(struct composer *c)
{
	const struct transport_qp *qp = c->qp;
	bool has_receive = qp->phase == PHASE_OPEN && ring_count(&qp->rq);
	struct frame frame;

	c->at.credited = has_receive ? delivery_next_send(&qp->delivery) : 0;
	c->at.placed_at_credit = qp->delivery.placed;
	frame = ack_encode(ACK_CREDIT, c->at.credited);
	if (has_receive)
		frame.key = MIN(rq_buffer(qp)->length, CREDIT_BYTES_MAX);
	return frame;
}

static OUT_OF_LINE void add_ack(struct composer *c, enum ack ack)
{
	const struct delivery *delivery = &c->qp->delivery;
	struct frame frame = ack_encode(ack, ack == ACK_PLACED ? delivery->placed
							       : delivery_next_send(delivery));

	if (ack == ACK_HOLD && !c->qp->rnr.size)
		frame.offset = 0;
	if (ack == ACK_CREDIT)
		frame = make_credit(c);
	batch_add(c->batch, &frame, NULL);
	c->at.acks_due &= (uint8_t)~ack;
}

static bool add_due_ack(struct composer *c)
{
	if (likely(!c->at.acks_due) || c->at.response != c->qp->responses.tail)
		return false;
	add_ack(c, c->at.acks_due & -c->at.acks_due);
	return true;
}

/* Messages are interleaved only to hurry an acknowledgement: siw would refuse that. */
static bool add_step(struct composer *c)
{
	bool hurried = c->at.acks_due && c->qp->takes_acks;
	bool requests_first =
		(c->at.within_request || c->at.requests_turn) && !hurried && !c->at.response_offset;

	if (!requests_first && add_response(c))
		return true;
	if (c->at.response_offset)
		return false;
	if ((hurried || !c->at.within_request) && add_due_ack(c))
		return true;
	if (add_request(c))
		return true;
	if (c->at.within_request)
		return false;
	return add_confirmation(c) || (requests_first && add_response(c));
}

static struct composer start_batch(struct transport_qp *qp, struct batch *batch, bool is_last)
{
	batch_start(batch, qp->local ? qp->local->shm.ring_size / BATCHES_PER_RING : TCP_BATCH_SIZE,
		    qp->crc, is_last);
	return (struct composer){ qp, batch, qp->tx.cursor, { FAULT_NONE, NULL }, is_last };
}

/* Nothing goes with a loan but its message's tail, which then need not wait for the answer. */
static OUT_OF_LINE void add_tail_of_loan(struct composer *c)
{
	const struct frame *read = ring_at(&c->qp->responses, c->at.response);
	uint32_t left = c->at.response_offset
				? read->read.length - c->at.response_offset
				: request_buffer(ring_at(&c->qp->sq, c->at.request))->length -
					  c->at.request_offset;

	if (left == TAIL_SIZE && (c->at.response_offset ? add_response(c) : add_request(c)))
		batch_end_step(c->batch, &c->at);
}

struct tx_error compose(struct transport_qp *qp, struct batch *batch)
{
	struct composer c = start_batch(qp, batch, false);

	while (batch_has_room(batch) && !batch->lent.count && add_step(&c))
		batch_end_step(batch, &c.at);
	if (unlikely(batch->lent.count))
		add_tail_of_loan(&c);
	return c.tx_error;
}

static void add_last_responses(struct composer *c)
{
	while (batch_has_room(c->batch) && add_response(c))
		batch_end_step(c->batch, &c->at);
}

static void add_terminate(const struct transport_qp *qp, struct batch *batch)
{
	struct frame frame = { .opcode = RDMAP_TERMINATE, .last = true, .sequence = 1 };
	uint8_t payload[TERMINATE_PAYLOAD_MAX];

	frame.length =
		terminate_encode(payload, qp->fault, qp->has_bad_frame ? &qp->bad_frame : NULL);
	batch_add(batch, &frame, &(struct iov_list){ 1, { { payload, frame.length } } });
}

void compose_last_frames(struct transport_qp *qp, struct batch *batch)
{
	struct composer c = start_batch(qp, batch, true);

	add_last_responses(&c);
	if (qp->takes_acks && qp->delivery.placed)
		add_ack(&c, ACK_PLACED);
	/* From now on, input is read only to be thrown away. */
	if (c.at.credited)
		add_ack(&c, ACK_CREDIT);
	if (qp->fault)
		add_terminate(qp, batch);
}

bool compose_last_responses(struct transport_qp *qp, struct batch *batch)
{
	struct composer c = start_batch(qp, batch, true);

	add_last_responses(&c);
	return batch->step_count;
}

void compose_terminate(struct transport_qp *qp, struct batch *batch)
{
	start_batch(qp, batch, true);
	add_terminate(qp, batch);
}
