/* Posting: each call queues its work, and then lets the QP act on it. */
#include "providers/common/early_send.h"
#include "providers/tcp/progress/coalesce.h"
#include "providers/tcp/progress/device.h"
#include "providers/tcp/progress/lease.h"
#include "providers/tcp/progress/recent.h"
#include "providers/tcp/rdmap/recv_queue.h"
#include "providers/tcp/rdmap/send_queue.h"

/* Long enough for the posting thread to finish, though it loses its CPU for a while. */
#define HOLD_TIME (100 * MILLISECOND)

static RARE void deliver_queued(struct transport_qp *qp)
{
	rnr_resume(qp);
	if (qp_is_live(qp))
		coalesce_received(qp);
	qp_service(qp);
}

static RARE void resume_delivery(struct transport_qp *qp)
{
	recent_note(qp->poller);
	deliver_queued(qp);
}

static RARE void end_hold(struct transport_qp *qp)
{
	bool was_holding = qp->rnr.hold == HOLD_SENDS;

	qp->rnr.hold = HOLD_OVER;
	if (qp->rnr.state == RNR_HOLDING)
		qp->rnr.state = RNR_NONE;
	else if (was_holding)
		deliver_queued(qp);
}

static void hold_expired(struct timer *timer)
{
	struct transport_qp *qp = container_of(timer, struct transport_qp, rnr.hold_timer);

	group_enter(qp->poller->group);
	end_hold(qp);
}

/* A peer that takes no acknowledgements may close as soon as TCP has its send, which must not wait.
 */
static RARE void hold_or_resume(struct transport_qp *qp)
{
	struct rnr_queue *rnr = &qp->rnr;

	if (rnr->hold == HOLD_UNDECIDED)
		rnr->hold =
			qp->phase == PHASE_OPEN && qp->takes_acks && thread_needs_early_sends_held()
				? HOLD_SENDS
				: HOLD_OVER;
	if (rnr->hold == HOLD_SENDS && !rnr->hold_loop) {
		if (!rnr->state)
			rnr->state = RNR_HOLDING;
		rnr->hold_loop = qp->poller->loop;
		rnr->hold_timer.expired = hold_expired;
		loop_arm(rnr->hold_loop, &rnr->hold_timer, time_now() + HOLD_TIME);
	} else if (rnr->hold == HOLD_OVER && rnr->state) {
		resume_delivery(qp);
	}
}

DAT_RETURN transport_post_send(struct transport_qp *qp, struct wqe *wqe,
			       const struct send_wr *request)
{
	bool streams;

	if (unlikely(request->length > MESSAGE_MAX))
		return failure(DAT_LENGTH_ERROR, DAT_NO_SUBTYPE);
	streams = !is_rd_atomic(sq_post(qp, wqe, request));
	recent_note(qp->poller);
	lock_set_busy(&qp->poller->group->lock, true);
	coalesce_posted(qp, request->length);
	qp_service(qp);
	if (streams && ring_count(&qp->sq) > 1)
		lease_count_streamed(qp->poller, request->length);
	/* Whoever posts a request has finished setting up. */
	if (unlikely(qp->rnr.hold != HOLD_OVER))
		end_hold(qp);
	return DAT_SUCCESS;
}

DAT_RETURN transport_post_recv(struct transport_qp *qp, struct wqe *wqe,
			       const DAT_LMR_TRIPLET *segments, int count)
{
	rq_post(qp, wqe, segments, count);
	if (unlikely(qp->rnr.state || qp->rnr.hold != HOLD_OVER))
		hold_or_resume(qp);
	return DAT_SUCCESS;
}

DAT_RETURN transport_srq_post(struct transport_srq *srq, struct wqe *wqe,
			      const DAT_LMR_TRIPLET *segments, int count)
{
	struct transport_qp *starved = srq_post(srq, wqe, segments, count);

	if (unlikely(starved))
		resume_delivery(starved);
	return DAT_SUCCESS;
}
