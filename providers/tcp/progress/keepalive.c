/* A QP's keepalive timer, which runs only while it has something in flight. */
#include "providers/tcp/progress/keepalive.h"

#include <errno.h>
#include <linux/tcp.h>

#include "dat/common/settings.h"
#include "providers/common/socket.h"

/* The longest that a live host can send nothing at all. */
static uint64_t silence_allowed(const struct transport_qp *qp, const struct tcp_info *info)
{
	uint64_t milliseconds = MAX((uint64_t)setting(SETTING_PEER_TIMEOUT_MS),
				    KEEPALIVE_SECONDS_MIN * UINT64_C(1000));

	if (info->tcpi_retransmits > 1 || info->tcpi_probes > 1)
		return milliseconds * MILLISECOND;
	/* A shut window is probed ever more rarely. Meanwhile we hear the peer's own keepalive. */
	if (qp->takes_acks && info->tcpi_segs_in)
		return MAX(milliseconds, qp->peer_timeout_ms) * MILLISECOND;
	return NEVER;
}

/*
 * At most. A keepalive shows only in the count of segments, which Linux before 4.2 leaves at 0;
 * EL7's has it.
 */
static uint32_t rounds_since_heard(const struct keepalive *keepalive, const struct tcp_info *info)
{
	uint64_t milliseconds = MIN(info->tcpi_last_ack_recv, info->tcpi_last_data_recv);

	if (info->tcpi_segs_in)
		return info->tcpi_segs_in == keepalive->segments_in ? UINT32_MAX : 0;
	return (uint32_t)(milliseconds * MILLISECOND / KEEPALIVE_INTERVAL);
}

static void tend_rnr_queue(struct transport_qp *qp, bool heard)
{
	if (!qp->takes_acks)
		qp->tx.cursor.acks_due |= ACK_HOLD;
	else if (!heard && rnr_stops_reading(qp))
		rnr_nak(qp); /* a peer that waits on our window sends no keepalive */
	else
		rnr_announce(qp);
	transmit(qp);
}

/* False if it is idle. */
static bool check_peer(struct transport_qp *qp)
{
	struct keepalive *keepalive = &qp->keepalive;
	struct tcp_info info = { 0 };
	socklen_t size = sizeof(info);
	uint32_t unheard;
	bool sending;

	/* The kernel reports a local peer's end at once. */
	if (qp->local) {
		if (qp->rnr.size)
			tend_rnr_queue(qp, true);
		return qp->rnr.size;
	}
	/* Thousands of QPs may be busy, and most need no system call to show it. */
	if (keepalive->responses != qp->orq.head && !qp->rnr.size) {
		keepalive->responses = qp->orq.head;
		keepalive->silent_rounds = 0;
		return true;
	}
	getsockopt(qp->fd, IPPROTO_TCP, TCP_INFO, &info, &size);
	unheard = rounds_since_heard(keepalive, &info);
	sending = qp->tx.blocked || info.tcpi_unacked || socket_bytes_unacknowledged(qp->fd);
	keepalive->segments_in = info.tcpi_segs_in;
	keepalive->silent_rounds = sending ? MIN(keepalive->silent_rounds + 1, unheard) : 0;

	/* Rounds are counted, not time, so that a job survives being suspended as a whole. */
	if ((keepalive->silent_rounds + 2) * KEEPALIVE_INTERVAL >= silence_allowed(qp, &info)) {
		qp_lost(qp, ETIMEDOUT);
	} else if (qp->rnr.size) {
		tend_rnr_queue(qp, !unheard);
	} else if (!sending) {
		transmit_free(qp);
		return false;
	}
	return true;
}

void keepalive_expired(struct timer *timer)
{
	struct transport_qp *qp = container_of(timer, struct transport_qp, keepalive.timer);

	group_enter(qp->poller->group);
	if (qp_is_live(qp) && check_peer(qp))
		qp_service(qp);
	if (qp->phase == PHASE_OPEN)
		core_qp_active(qp->ep);
}
