/* Gathering bursts, and piggybacking Read Responses on the consumer's replies. */
#include "providers/tcp/progress/coalesce.h"
#include "providers/tcp/rdmap/local_output.h"

/* A post this soon after a confirmation is a reply; this soon after a transmission, a burst. */
#define QUICK (50 * MICROSECOND)
/* A consumer that polls for this long has finished its burst. */
#define BURST_GAP (2 * MICROSECOND)
/* In shared memory, only posts this close together gain from sharing a record. */
#define LOCAL_BURST MICROSECOND
/* The longest wait when the consumer makes no further call. */
#define DEFERRAL_MAX MILLISECOND

enum {
	/* Posts gather only behind more reads than this, so neither side waits for the other. */
	PIGGYBACK_MAX = 2,
	GATHER_MAX = 512 * 1024,
	GATHER_PER_POST = 512, /* so that a thousand short ones are enough too */
	LOCAL_GATHER_MAX = 1024,
	STREAK_NEEDED = 8,
	STREAK_THAT_PAID = 256,
	BACKOFF_MAX = 10,
};

static void send_now(struct transport_qp *qp, uint64_t now)
{
	list_remove(&qp->coalesce.node);
	qp->coalesce.gathered = 0;
	qp->coalesce.sent_at = now;
	transmit(qp);
}

static void arm(struct transport_poller *poller, uint64_t now)
{
	const struct timer *period = &poller->lease.timer;

	/* Each wake-up of the progress thread disturbs a poller, so two timers share one. */
	if (!timer_armed(&poller->deferral_timer))
		loop_arm(poller->loop, &poller->deferral_timer,
			 timer_armed(period) ? MAX(period->deadline, now + QUICK)
					     : now + DEFERRAL_MAX);
}

static void defer(struct transport_qp *qp, uint64_t now, uint64_t delay)
{
	qp->coalesce.due = now + delay;
	if (list_empty(&qp->coalesce.node))
		list_append(&qp->poller->deferred, &qp->coalesce.node);
	arm(qp->poller, now);
}

static bool expects_reply(const struct coalesce *coalesce)
{
	return coalesce->streak >= (uint32_t)STREAK_NEEDED << coalesce->backoff;
}

/* A wrong guess has delayed the peer, so a QP that keeps misleading us is trusted ever later. */
static void break_streak(struct coalesce *coalesce)
{
	if (expects_reply(coalesce)) {
		uint32_t rides = coalesce->streak - ((uint32_t)STREAK_NEEDED << coalesce->backoff);

		coalesce->backoff = rides >= STREAK_THAT_PAID
					    ? 0
					    : (uint8_t)MIN(coalesce->backoff + 1, BACKOFF_MAX);
	}
	coalesce->streak = 0;
}

/* Each record costs both CPUs a cache miss. The clock costs a third of that, so it is spared. */
static void posted_locally(struct transport_qp *qp, uint32_t length)
{
	struct coalesce *coalesce = &qp->coalesce;
	bool gathering = coalesce->gathered;
	uint64_t now;

	if (qp->tx.cursor.request - qp->sq.head <= PIGGYBACK_MAX && !gathering) {
		send_now(qp, 0);
		return;
	}
	coalesce->gathered += MIN(length, LOCAL_GATHER_MAX) + FRAME_UNTAGGED_SIZE;
	if (gathering && coalesce->gathered < LOCAL_GATHER_MAX)
		return;
	now = time_now();
	if (coalesce->gathered < LOCAL_GATHER_MAX && now - coalesce->sent_at < LOCAL_BURST)
		defer(qp, now, 0);
	else
		send_now(qp, now);
}

void coalesce_posted(struct transport_qp *qp, uint32_t length)
{
	struct coalesce *coalesce = &qp->coalesce;
	uint64_t now;

	if (qp->local && !coalesce->asked_at) {
		posted_locally(qp, length);
		return;
	}
	now = time_now();
	if (coalesce->asked_at &&
	    (now - coalesce->asked_at < QUICK || now - lock_last_turn() < QUICK))
		coalesce->streak += coalesce->streak < UINT32_MAX;
	else if (coalesce->asked_at)
		break_streak(coalesce);
	if (coalesce->asked_at && expects_reply(coalesce) && qp->takes_acks && !qp->local &&
	    !qp->srq && ring_count(&qp->rq))
		qp->tx.cursor.acks_due |= ACK_CREDIT;
	coalesce->asked_at = 0;

	coalesce->gathered += MIN(length, GATHER_MAX) + GATHER_PER_POST;
	if (!qp->local && ring_count(&qp->orq) > PIGGYBACK_MAX && now - coalesce->sent_at < QUICK &&
	    coalesce->gathered < GATHER_MAX)
		defer(qp, now, BURST_GAP);
	else
		send_now(qp, now);
}

static bool owes_only_confirmations(const struct transport_qp *qp)
{
	const struct ring *responses = &qp->responses;

	if (ring_count(responses) > PIGGYBACK_MAX)
		return false;
	for (uint32_t position = responses->head; position != responses->tail; position++) {
		const struct frame *owed = ring_at(responses, position);

		if (owed->opcode != RDMAP_READ_REQUEST || owed->read.length)
			return false;
	}
	return true;
}

static bool owes_only_credited_send(const struct transport_qp *qp)
{
	const struct cursor *at = &qp->tx.cursor;

	return at->credited && qp->delivery.last_short_send == at->credited &&
	       qp->delivery.placed == at->placed_at_credit + 1 && ring_count(&qp->responses) == 1;
}

/* Delays the Read Responses if a reply is likely. */
static bool await_reply(struct transport_qp *qp, uint64_t now)
{
	struct coalesce *coalesce = &qp->coalesce;

	if (list_empty(&coalesce->node)) {
		if (coalesce->asked_at)
			break_streak(coalesce);
		coalesce->asked_at = now;
		if (!expects_reply(coalesce))
			return false;
		defer(qp, now, QUICK);
	}
	if (!qp->local && !owes_only_credited_send(qp))
		transmit_corked(qp);
	return true;
}

/* The consumer may see a message, and die, before the confirmation behind it has arrived. */
static void acknowledge_unasked(struct transport_qp *qp)
{
	if (!qp->takes_acks || !qp->delivery.placed || qp->rx.within_frame)
		return;
	qp->delivery.unconfirmed = false;
	qp->tx.cursor.acks_due |= ACK_PLACED;
}

/* The count of placed messages is the confirmation. Only the bell for it can wait. */
static void received_locally(struct transport_qp *qp)
{
	struct local *local = qp->local;

	local_tell_placed(qp);
	qp->delivery.unconfirmed = false;
	if (qp->tx.cursor.request != qp->sq.tail || qp->tx.cursor.acks_due ||
	    ring_count(&qp->responses))
		send_now(qp, 0);
	else if (local->owes_bell && !shm_peer_awaits_bell(&local->shm))
		local->owes_bell = false;
	else if (local->owes_bell && !await_reply(qp, time_now()))
		send_now(qp, 0);
}

void coalesce_received(struct transport_qp *qp)
{
	bool urgent;

	if (qp->local) {
		received_locally(qp);
		return;
	}
	if (unlikely(qp->delivery.unconfirmed))
		acknowledge_unasked(qp);
	urgent = qp->tx.cursor.request != qp->sq.tail || qp->tx.cursor.acks_due & ~ACK_HOLD;
	if (urgent || ring_count(&qp->responses)) {
		uint64_t now = time_now();

		if (urgent || !owes_only_confirmations(qp) || !await_reply(qp, now))
			send_now(qp, now);
	} else if (unlikely(qp->tx.cursor.acks_due) && list_empty(&qp->coalesce.node)) {
		/* More receives are likely to be posted, and one ACK_HOLD can cover them all. */
		defer(qp, time_now(), QUICK);
	}
}

static OUT_OF_LINE void flush(struct transport_poller *poller, bool all)
{
	uint64_t now = time_now();

	list_each(node, &poller->deferred) {
		struct transport_qp *qp = container_of(node, struct transport_qp, coalesce.node);

		if (all || qp->coalesce.due <= now) {
			send_now(qp, now);
			qp_service(qp);
		}
	}
}

void coalesce_flush_due(struct transport_poller *poller)
{
	if (unlikely(!list_empty(&poller->deferred)))
		flush(poller, false);
}

void coalesce_flush_all(struct transport_poller *poller)
{
	if (unlikely(!list_empty(&poller->deferred)))
		flush(poller, true);
}

void coalesce_follow_lease(struct transport_poller *poller, uint64_t now)
{
	loop_disarm(poller->loop, &poller->deferral_timer);
	if (!list_empty(&poller->deferred))
		arm(poller, now);
}

static void deferral_ended(struct timer *timer)
{
	struct transport_poller *poller =
		container_of(timer, struct transport_poller, deferral_timer);

	group_enter(poller->group);
	coalesce_flush_due(poller);
	if (!list_empty(&poller->deferred))
		arm(poller, time_now());
}

void coalesce_init(struct transport_poller *poller)
{
	list_init(&poller->deferred);
	poller->deferral_timer.expired = deferral_ended;
}
