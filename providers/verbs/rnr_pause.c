/* A long pause for early sends, and the usual one for all that follow. */
#include "providers/verbs/rnr_pause.h"

#include <errno.h>
#include <stdlib.h>

#include "dat/common/log.h"
#include "providers/common/early_send.h"

/* Changing the QP is slow, and inside the post it would widen the race that the pause is for. */
#define SHORTEN_AFTER (5 * MILLISECOND)

enum {
	PAUSE_655_MS = 0
};

struct long_pause {
	struct timer end;
	struct transport_qp *qp;
};

int post_first_recv(struct ibv_qp *verbs_qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	struct transport_qp *qp = verbs_qp->qp_context;

	qp->post_recv = verbs_qp->context->ops.post_recv;
	if (qp->long_pause)
		loop_arm(qp->transport->loop, &qp->long_pause->end, time_now() + SHORTEN_AFTER);
	return ibv_post_recv(verbs_qp, wr, refused);
}

static void shorten(struct timer *timer)
{
	struct transport_qp *qp = container_of(timer, struct long_pause, end)->qp;
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS };

	cq_enter(qp->send_cqes.cq);
	rnr_pause_free(qp);
	groups_leave(qp->transport->control);
	attr.min_rnr_timer = rnr_pause_code(qp);
	errno = ibv_modify_qp(qp->verbs, &attr, IBV_QP_STATE | IBV_QP_MIN_RNR_TIMER);
	if (errno)
		log_trace("cannot set the receiver-not-ready timer: %m");
}

/* Without memory it goes without. */
void rnr_pause_lengthen(struct transport_qp *qp)
{
	if (qp->post_recv != post_first_recv || qp->srq_cq || qp->transport->iwarp ||
	    !thread_needs_early_sends_held())
		return;
	qp->long_pause = malloc(sizeof(*qp->long_pause));
	if (qp->long_pause)
		*qp->long_pause = (struct long_pause){ .end.expired = shorten, .qp = qp };
}

uint8_t rnr_pause_code(const struct transport_qp *qp)
{
	return qp->long_pause ? PAUSE_655_MS : (uint8_t)setting(SETTING_RNR_TIMER);
}

void rnr_pause_free(struct transport_qp *qp)
{
	if (!qp->long_pause)
		return;
	loop_disarm(qp->transport->loop, &qp->long_pause->end);
	free(qp->long_pause);
	qp->long_pause = NULL;
}
