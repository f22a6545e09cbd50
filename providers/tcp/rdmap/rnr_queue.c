/* Frames that wait for a receive. */
#include "providers/tcp/rdmap/rnr_queue.h"

#include "dat/common/call.h"
#include "dat/common/settings.h"
#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/rdmap/recv_queue.h"

/* More than any one frame, which must be read to its end before it can be released. */
enum {
	RNR_PAUSE_SIZE = 2 * FRAME_SIZE_MAX,
	RNR_NAK_SIZE = 2 * RNR_PAUSE_SIZE,
};

static size_t queued_size(const struct frame *frame)
{
	return sizeof(struct queued_frame) + frame->length;
}

static bool lacks_receive(struct transport_qp *qp, const struct frame *frame)
{
	return frame_queue(frame) == QUEUE_SEND && !rq_claim(qp);
}

/* An empty write does nothing, unless it is an acknowledgement. */
static bool is_request(const struct frame *frame)
{
	return frame_queue(frame) == QUEUE_SEND || frame_queue(frame) == QUEUE_READ ||
	       (frame->opcode == RDMAP_WRITE && frame->length);
}

/* What completes our own requests can be reached only through those that the peer sent before. */
static bool must_read_on(const struct transport_qp *qp)
{
	return ring_count(qp->takes_acks ? &qp->sq : &qp->orq);
}

static bool starts_resent_send(const struct transport_qp *qp, const struct frame *frame)
{
	return qp->rnr.state == RNR_AWAITING_RESEND && frame_queue(frame) == QUEUE_SEND &&
	       frame->sequence == delivery_next_send(&qp->delivery) && !frame->offset;
}

static RARE enum frame_action screen_behind_send(struct transport_qp *qp, const struct frame *frame)
{
	if (!is_request(frame))
		return FRAME_DELIVER;
	if (qp->rnr.state == RNR_HOLDING)
		return frame_queue(frame) == QUEUE_SEND ? FRAME_ENQUEUE : FRAME_DELIVER;
	if (starts_resent_send(qp, frame)) {
		qp->rnr.state = RNR_NONE;
		return FRAME_DELIVER;
	}
	if (qp->takes_acks && qp->rnr.size >= RNR_NAK_SIZE && must_read_on(qp))
		rnr_nak(qp);
	return qp->rnr.state == RNR_QUEUEING ? FRAME_ENQUEUE : FRAME_DROP;
}

enum frame_action rnr_screen(struct transport_qp *qp, const struct frame *frame)
{
	if (unlikely(qp->rnr.state))
		return screen_behind_send(qp, frame);
	return lacks_receive(qp, frame) ? FRAME_ENQUEUE : FRAME_DELIVER;
}

/* A batch has one confirming read, at its end, which is queued too. The requests ahead need
 * another. */
static void report_queued_send(struct transport_qp *qp)
{
	if (qp->delivery.unconfirmed)
		qp->tx.cursor.acks_due |= ACK_HOLD;
	qp->delivery.unconfirmed = false;
}

RARE struct queued_frame *rnr_enqueue(struct transport_qp *qp, const struct frame *frame)
{
	size_t size = qp->rnr.size + queued_size(frame);
	struct queued_frame *queued;

	if (!qp->takes_acks && must_read_on(qp) && size > (uint64_t)setting(SETTING_TCP_HOLD_MAX)) {
		qp_fault(qp, FAULT_HOLD_LIMIT, NULL);
		return NULL;
	}
	queued = malloc(queued_size(frame));
	if (!queued) {
		qp_fault(qp, FAULT_NO_MEMORY, NULL);
		return NULL;
	}
	report_queued_send(qp);
	queued->frame = *frame;
	list_append(&qp->rnr.frames, &queued->node);
	qp->rnr.size = size;
	qp->rnr.state = RNR_QUEUEING;
	return queued;
}

static void drop(struct transport_qp *qp, struct queued_frame *queued)
{
	qp->rnr.size -= queued_size(&queued->frame);
	if (!qp->rnr.size)
		qp->rnr.state = RNR_NONE;
	list_remove(&queued->node);
	free_under_lock(queued);
}

static void drop_all(struct transport_qp *qp)
{
	list_each(node, &qp->rnr.frames)
		drop(qp, container_of(node, struct queued_frame, node));
}

RARE void rnr_release(struct transport_qp *qp)
{
	list_each(node, &qp->rnr.frames) {
		struct queued_frame *queued = container_of(node, struct queued_frame, node);

		if (!qp_is_live(qp))
			return;
		if (qp->rnr.hold == HOLD_SENDS || lacks_receive(qp, &queued->frame)) {
			report_queued_send(qp);
			return;
		}
		if (queued == qp->rx.queued)
			return;
		if (deliver_begin(qp, &queued->frame))
			deliver_rest(qp, &queued->frame, 0, queued->payload);
		drop(qp, queued);
	}
}

RARE void rnr_resume(struct transport_qp *qp)
{
	if (qp->rnr.state == RNR_AWAITING_RECEIVE) {
		qp->rnr.state = RNR_AWAITING_RESEND;
		qp->tx.cursor.acks_due |= ACK_RESEND;
	}
	rnr_release(qp);
}

bool rnr_lacks_receive(const struct transport_qp *qp)
{
	if (qp->rnr.state != RNR_QUEUEING)
		return qp->rnr.state == RNR_AWAITING_RECEIVE;
	return !ring_count(&qp->rq) &&
	       frame_queue(&container_of(qp->rnr.frames.next, struct queued_frame, node)->frame) ==
		       QUEUE_SEND;
}

void rnr_announce(struct transport_qp *qp)
{
	uint32_t sequence = delivery_next_send(&qp->delivery);

	if (qp->rnr.announced == sequence || !rnr_lacks_receive(qp))
		return;
	qp->rnr.announced = sequence;
	qp->tx.cursor.acks_due |= ACK_HOLD;
}

bool rnr_stops_reading(const struct transport_qp *qp)
{
	return unlikely(qp->rnr.size >= RNR_PAUSE_SIZE) && !must_read_on(qp) && !qp->rx.peer_closed;
}

RARE void rnr_nak(struct transport_qp *qp)
{
	if (qp->rx.action == FRAME_ENQUEUE)
		qp->rx.action = FRAME_DROP;
	qp->rx.queued = NULL;
	drop_all(qp);
	qp->rnr.state = RNR_AWAITING_RECEIVE;
	qp->tx.cursor.acks_due |= ACK_RNR_NAK;
}

void rnr_free(struct transport_qp *qp)
{
	if (qp->rnr.hold_loop)
		loop_disarm(qp->rnr.hold_loop, &qp->rnr.hold_timer);
	drop_all(qp);
}
