/* Gathering bursts, and letting answers ride with replies. */
#include "providers/tcp/pace.h"

#include "providers/tcp/device.h"
#include "providers/tcp/link.h"

/* A post this soon after a confirmation is a reply; this soon after a transmission, a burst. */
#define QUICK (50 * MICROSECOND)
/* A consumer that polls for this long has finished its burst. */
#define BURST_GAP (2 * MICROSECOND)
/* The longest wait when the consumer makes no further call. */
#define DEFERRAL_MAX MILLISECOND

enum {
	/* Posts gather only behind more reads than this, so neither side waits for the other. */
	RIDERS_MAX = 2,
	GATHER_MAX = 32 * 1024,
	STREAK_NEEDED = 8,
	STREAK_THAT_PAID = 256,
	DOUBT_MAX = 10,
};

static void send_now(struct transport_link *link, uint64_t now)
{
	list_remove(&link->pace.node);
	link->pace.gathered = 0;
	link->pace.sent_at = now;
	transmit(link);
}

static void arm(struct transport *transport, uint64_t now)
{
	const struct timer *term = &transport->lease.timer;

	/* Each wake-up of the progress thread disturbs a poller, so two timers share one. */
	if (!timer_armed(&transport->deferral_timer))
		loop_arm(transport->loop, &transport->deferral_timer,
			 timer_armed(term) ? MAX(term->deadline, now + QUICK) : now + DEFERRAL_MAX);
}

static void defer(struct transport_link *link, uint64_t now, uint64_t delay)
{
	link->pace.due = now + delay;
	if (list_empty(&link->pace.node))
		list_append(&link->transport->deferred, &link->pace.node);
	arm(link->transport, now);
}

static bool expects_reply(const struct pace *pace)
{
	return pace->streak >= (uint32_t)STREAK_NEEDED << pace->doubt;
}

/* A wrong guess has delayed the peer, so a link that keeps misleading us is trusted ever later. */
static void break_streak(struct pace *pace)
{
	if (expects_reply(pace)) {
		uint32_t rides = pace->streak - ((uint32_t)STREAK_NEEDED << pace->doubt);

		pace->doubt =
			rides >= STREAK_THAT_PAID ? 0 : (uint8_t)MIN(pace->doubt + 1, DOUBT_MAX);
	}
	pace->streak = 0;
}

void pace_posted(struct transport_link *link, uint32_t length)
{
	struct pace *pace = &link->pace;
	uint64_t now = time_now();

	if (pace->asked_at && now - pace->asked_at < QUICK)
		pace->streak += pace->streak < UINT32_MAX;
	else if (pace->asked_at)
		break_streak(pace);
	pace->asked_at = 0;

	pace->gathered += MIN(length, GATHER_MAX) + FRAME_UNTAGGED_SIZE;
	if (ring_count(&link->awaited) > RIDERS_MAX && now - pace->sent_at < QUICK &&
	    pace->gathered < GATHER_MAX)
		defer(link, now, BURST_GAP);
	else
		send_now(link, now);
}

static bool owes_only_riders(const struct transport_link *link)
{
	const struct ring *responses = &link->responses;

	if (ring_count(responses) > RIDERS_MAX)
		return false;
	for (uint32_t position = responses->head; position != responses->tail; position++) {
		const struct frame *owed = ring_at(responses, position);

		if (owed->opcode != RDMAP_READ_REQUEST || owed->read.length)
			return false;
	}
	return true;
}

/* Keeps the answers back if a reply is likely. */
static bool await_reply(struct transport_link *link, uint64_t now)
{
	struct pace *pace = &link->pace;

	if (!list_empty(&pace->node))
		return true;
	if (pace->asked_at)
		break_streak(pace);
	pace->asked_at = now;
	if (!expects_reply(pace))
		return false;
	defer(link, now, QUICK);
	return true;
}

void pace_received(struct transport_link *link)
{
	bool has_requests = link->tx.cursor.request != link->requests.tail;

	if (has_requests || ring_count(&link->responses)) {
		uint64_t now = time_now();

		if (has_requests || !owes_only_riders(link) || !await_reply(link, now))
			send_now(link, now);
	} else if (unlikely(link->tx.cursor.nudge_due) && list_empty(&link->pace.node)) {
		/* More receives are likely to be posted, and one notice can cover them all. */
		defer(link, time_now(), QUICK);
	}
	engine_update(link);
}

static void flush(struct transport *transport, bool all)
{
	uint64_t now;

	if (likely(list_empty(&transport->deferred)))
		return;
	now = time_now();
	list_each(node, &transport->deferred) {
		struct transport_link *link = container_of(node, struct transport_link, pace.node);

		if (all || link->pace.due <= now)
			send_now(link, now);
	}
}

void pace_flush_due(struct transport *transport)
{
	flush(transport, false);
}

void pace_flush_all(struct transport *transport)
{
	flush(transport, true);
}

void pace_follow_lease(struct transport *transport, uint64_t now)
{
	loop_disarm(transport->loop, &transport->deferral_timer);
	if (!list_empty(&transport->deferred))
		arm(transport, now);
}

static void deferral_ended(struct timer *timer)
{
	struct transport *transport = container_of(timer, struct transport, deferral_timer);

	pace_flush_due(transport);
	if (!list_empty(&transport->deferred))
		arm(transport, time_now());
}

void pace_init(struct transport *transport)
{
	list_init(&transport->deferred);
	transport->deferral_timer.expired = deferral_ended;
}
