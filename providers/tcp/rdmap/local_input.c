/* Records of frames, loans, and the peer's count of what it has placed. */
#include "providers/tcp/rdmap/local_input.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/common/log.h"
#include "providers/common/socket.h"
#include "providers/tcp/memory/copy.h"
#include "providers/tcp/rdmap/local_output.h"
#include "providers/tcp/rdmap/recv_queue.h"
#include "providers/tcp/rdmap/send_queue.h"

enum {
	BELLS_PER_READ = 64
};

/* The compiler must not go back to the shared bytes for a value that has been checked. */
static void copy_once(void *to, const void *shared, size_t size)
{
	memcpy(to, shared, size);
	__asm__ volatile("" : : "r"(to) : "memory");
}

static OUT_OF_LINE enum fault decode_long_header(const struct record *record, struct frame *frame,
						 size_t *used)
{
	uint8_t header[FRAME_HEADER_MAX];

	copy_once(header, record->bytes, sizeof(header));
	return frame_decode_header(header, MIN(record->size, sizeof(header)), frame, used);
}

/* Takes the next frame off @record. Returns its payload, or NULL if the QP has ended instead. */
static const uint8_t *take_frame(struct transport_qp *qp, struct record *record,
				 struct frame *frame)
{
	const uint8_t *start = record->bytes;
	uint8_t header[FRAME_UNTAGGED_SIZE];
	size_t header_size, size = 0;
	enum fault fault;

	/* A longer copy would often fetch another line for nothing. */
	copy_once(header, start, FRAME_UNTAGGED_SIZE);
	fault = frame_decode_header(header, MIN(record->size, FRAME_UNTAGGED_SIZE), frame,
				    &header_size);
	if (unlikely(!fault && !header_size))
		fault = decode_long_header(record, frame, &header_size);
	if (likely(!fault && header_size))
		size = header_size + frame->length + frame_trailer_size(frame);
	if (unlikely(!size || size > record->size)) {
		qp_fault(qp, fault ? fault : FAULT_RECORD, NULL);
		return NULL;
	}
	record->bytes += size;
	record->size -= (uint32_t)size;
	return start + header_size;
}

static RARE void enqueue_frame(struct transport_qp *qp, const struct frame *frame,
			       const uint8_t *payload)
{
	struct queued_frame *queued = rnr_enqueue(qp, frame);

	if (!queued)
		return;
	memcpy(queued->payload, payload, frame->length);
	rnr_release(qp);
}

static RARE void deliver_terminate(struct transport_qp *qp, const struct frame *frame,
				   const uint8_t *shared)
{
	uint8_t payload[TERMINATE_PAYLOAD_MAX];

	copy_once(payload, shared, frame->length);
	deliver_rest(qp, frame, 0, payload);
}

/* A whole send into one segment, with nothing wrong. False if it is anything else. */
static bool deliver_fast(struct transport_qp *qp, const struct frame *frame, const uint8_t *payload)
{
	struct delivery *delivery = &qp->delivery;
	const DAT_LMR_TRIPLET *segment;

	if (frame->opcode != RDMAP_SEND || !frame->last || frame->offset || delivery->send_offset ||
	    frame->sequence != delivery_next_send(delivery) || qp->rnr.state || !rq_claim(qp))
		return false;
	segment = rq_buffer(qp)->segments;
	if (!rq_buffer(qp)->count || frame->length > segment->segment_length ||
	    !segment_allows(segment, qp->pd, DAT_MEM_PRIV_LOCAL_WRITE_FLAG))
		return false;
	copy_message((uint8_t *)(uintptr_t)segment->virtual_address, payload, frame->length);
	delivery->messages[QUEUE_SEND]++;
	delivery->placed++;
	rq_complete(qp, &(struct completion){ .length = frame->length, .unsolicited = true });
	return true;
}

/* By value, so that the caller's frame can stay in registers. */
static OUT_OF_LINE HOT_PATH void deliver_slow(struct transport_qp *qp, struct frame frame,
					      const uint8_t *payload)
{
	enum frame_action action = rnr_screen(qp, &frame);

	if (unlikely(action == FRAME_ENQUEUE))
		enqueue_frame(qp, &frame, payload);
	else if (unlikely(frame.opcode == RDMAP_TERMINATE))
		deliver_terminate(qp, &frame, payload);
	else if (action == FRAME_DELIVER && deliver_begin(qp, &frame))
		deliver_rest(qp, &frame, 0, payload);
}

static void deliver_frames(struct transport_qp *qp, struct record record)
{
	const uint8_t *payload;
	struct frame frame;

	while (record.size && qp_is_live(qp) && (payload = take_frame(qp, &record, &frame)))
		if (!deliver_fast(qp, &frame, payload))
			deliver_slow(qp, frame, payload);
}

static bool take_loan_record(struct record *record, struct loan_record *loan)
{
	size_t start = offsetof(struct loan_record, pieces), size;

	copy_once(loan, record->bytes, start);
	size = start + MIN(loan->count, SGE_MAX) * sizeof(*loan->pieces);
	if (loan->count > SGE_MAX || size > record->size || loan->length - 1 >= LOAN_MAX)
		return false;
	copy_once(loan->pieces, record->bytes + start, size - start);
	record->bytes += size;
	record->size -= (uint32_t)size;
	return true;
}

static bool copy_loan(struct local *local, const struct loan_record *loan, struct iov_list *target)
{
	struct iovec source[SGE_MAX + 1];
	uint64_t witness = ~local->witness;
	long copied;

	for (uint32_t i = 0; i < loan->count; i++)
		source[i] = (struct iovec){ (void *)(uintptr_t)loan->pieces[i].address,
					    (size_t)loan->pieces[i].length };
	source[loan->count] =
		(struct iovec){ (void *)(uintptr_t)loan->witness_address, sizeof(witness) };
	target->at[target->count] = (struct iovec){ &witness, sizeof(witness) };
	copied = syscall(SYS_process_vm_readv, (long)local->pid, target->at, target->count + 1UL,
			 source, loan->count + 1UL, 0UL);
	if (witness == local->witness)
		return true;
	/* A region may have been freed and unmapped meanwhile, which says nothing of the next. */
	if (loan_stands(&local->shm.peer->loan)) {
		errno = copied < 0 ? errno : EFAULT;
		log_trace("process_vm_readv of pid %d: %m; long messages take two copies",
			  (int)local->pid);
		local->pid = 0;
		store_release(&local->shm.own->pulls, false);
	}
	return false;
}

/* A loan that cannot be placed at once is refused: its lender then copies it to us. */
static OUT_OF_LINE void take_loan(struct transport_qp *qp, struct record record)
{
	struct local *local = qp->local;
	uint32_t *state = &local->shm.peer->loan;
	struct loan_record loan;
	struct iov_list target;
	struct frame frame;
	bool copied = false;

	if (!take_loan_record(&record, &loan) || !take_frame(qp, &record, &frame) || frame.last ||
	    frame.length) {
		qp_fault(qp, FAULT_RECORD, NULL);
		return;
	}
	frame.length = loan.length;
	if (local->pid && loan_stands(state) && rnr_screen(qp, &frame) == FRAME_DELIVER &&
	    deliver_begin(qp, &frame) && deliver_target(qp, &frame, 0, frame.length, &target))
		copied = copy_loan(local, &loan, &target);
	local->owes_bell = true;
	local->loans++;
	/* A Terminate can blame only a request that its sender counts as begun. */
	if (!loan_settle(state, copied || !qp_is_live(qp)) || !copied)
		return;
	deliver_rest(qp, &frame, frame.length, record.bytes);
	deliver_frames(qp, record);
}

static bool is_new_count(const struct transport_qp *qp, uint32_t placed)
{
	return (int32_t)(placed - qp->local->placed_heard) > 0;
}

/* The loan is looked at after the count was read, which may include its message. */
static void take_count(struct transport_qp *qp, uint32_t placed)
{
	struct local *local = qp->local;

	if (unlikely(local->loan.out))
		local_settle_loan(qp);
	if (is_new_count(qp, placed))
		local->placed_heard = placed;
	else if (likely(qp->orq.head == local->responses_then))
		return;
	local->responses_then = qp->orq.head;
	sq_placed(qp, local->placed_heard);
	sq_sent(qp);
}

static uint32_t read_count(const struct transport_qp *qp, bool thorough)
{
	const struct local *local = qp->local;

	if (ring_count(&qp->sq) && (thorough || !local->expects_reply))
		return shm_peer_placed(&local->shm);
	return local->placed_heard;
}

bool local_has_news(const struct transport_qp *qp, bool thorough)
{
	struct local *local = qp->local;

	if (shm_has_record(&local->shm) && !rnr_stops_reading(qp))
		return true;
	if (is_new_count(qp, read_count(qp, thorough)))
		return true;
	return unlikely(qp->rx.peer_closed || (local->loan.out && loan_answer(&local->loan)) ||
			(qp->tx.blocked && local_may_write(qp)));
}

/* Returns how much work it was, in bytes. */
static uint32_t take_record(struct transport_qp *qp)
{
	struct local *local = qp->local;
	struct record record;
	enum record_kind kind = shm_peek(&local->shm, &record);

	/* So that a request completes before its reply arrives. */
	take_count(qp, record.placed);
	local->has_heard = true;
	if (likely(kind == RECORD_FRAMES))
		deliver_frames(qp, record);
	else if (kind == RECORD_LOAN)
		take_loan(qp, record);
	else if (kind == RECORD_CORRUPT)
		qp_fault(qp, FAULT_RECORD, NULL);
	local_tell_placed(qp);
	if (unlikely(shm_consume(&local->shm, &record) || kind == RECORD_LOAN))
		local_ring_bell(qp);
	return kind == RECORD_LOAN ? local->shm.ring_size : record.size + CACHE_LINE;
}

/* One lap is all that can be left, though a peer that has only shut its socket could write on. */
static RARE void read_to_the_end(struct transport_qp *qp)
{
	struct shm *shm = &qp->local->shm;

	for (uint32_t start = shm->consumed;
	     qp_is_live(qp) && shm->consumed - start < shm->ring_size && shm_has_record(shm);)
		take_record(qp);
	if (!qp_is_live(qp))
		return;
	sq_forget_confirmations(qp);
	take_count(qp, read_count(qp, true));
	qp_lost(qp, 0);
}

OUT_OF_LINE HOT_PATH void local_read(struct transport_qp *qp, bool thorough)
{
	struct local *local = qp->local;
	size_t done = 0;

	if (unlikely(qp->rx.peer_closed)) {
		read_to_the_end(qp);
		return;
	}
	while (qp_is_live(qp) && done < 2 * (size_t)local->shm.ring_size &&
	       shm_has_record(&local->shm) && !rnr_stops_reading(qp))
		done += take_record(qp);
	if (qp_is_live(qp))
		take_count(qp, read_count(qp, thorough));
}

bool local_take_bells(struct transport_qp *qp)
{
	uint8_t bells[BELLS_PER_READ];
	ssize_t got = socket_receive(qp->fd, &(struct iovec){ bells, sizeof(bells) }, 1);

	if (got < 0 && errno == EAGAIN)
		return false;
	if (!got || (got < 0 && socket_error_is_close(errno)))
		qp->rx.peer_closed = true;
	else if (got < 0)
		qp_lost(qp, errno);
	return true;
}
