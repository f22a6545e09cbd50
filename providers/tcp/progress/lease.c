/* Lending a group's sockets to a consumer that polls or sleeps, and taking them back. */
#include "providers/tcp/progress/lease.h"

#include "providers/tcp/progress/coalesce.h"
#include "providers/tcp/progress/poller.h"
#include "providers/tcp/progress/scan.h"

#define PERIOD	      MILLISECOND
#define BACKOFF_MIN   (4 * MILLISECOND)
#define BACKOFF_MAX   (512 * MILLISECOND)
#define TIGHT_POLLING (10 * MICROSECOND)

enum {
	BARE_SCANS =
		31, /* between looks at the clock, which costs more than a scan, in tight polling */
	CALLS_PER_PERIOD = 4, /* by one thread, in any groups, to take a lease or to keep it */
	PERIODS_THAT_PAID = 4,
	STREAMED_PER_POLL = 256 * 1024,
};

static void set_out(struct transport_poller *poller, bool out)
{
	struct lease *lease = &poller->lease;

	if (lease->out == out)
		return;
	lease->periods = 0;
	if (!out)
		scan_rest_all(poller);
	poll_set_lend(poller, out);
}

static void begin_period(struct transport_poller *poller, uint64_t now)
{
	loop_arm(poller->loop, &poller->lease.timer, now + PERIOD);
}

/* The holder puts the timer off itself: a wake-up of the progress thread would cost it far more.
 * All leases run to the same instants, so that one system call puts off the alarm for all. */
static RARE void add_period(struct transport_poller *poller, uint64_t now)
{
	poller->lease.periods++;
	loop_arm(poller->loop, &poller->lease.timer, (now / PERIOD + 2) * PERIOD);
	scan_rest_idle(poller);
	coalesce_follow_lease(poller, now);
	loop_put_off_alarm(poller->loop);
	/* However seldom it polls, the other sockets get a look each period. */
	poller->hot_turns = 0;
}

/* Counts a call. */
static bool thread_is_busy(uint64_t now)
{
	static THREAD_LOCAL uint64_t recent_calls[CALLS_PER_PERIOD - 1];
	static THREAD_LOCAL unsigned oldest;
	bool busy = now - recent_calls[oldest] < PERIOD;

	recent_calls[oldest] = now;
	oldest = (oldest + 1) % ARRAY_SIZE(recent_calls);
	return busy;
}

static void count_holder_call(struct transport_poller *poller, uint64_t now)
{
	if (thread_is_busy(now) && unlikely(poller->lease.timer.deadline <= now + PERIOD))
		add_period(poller, now);
}

/*
 * A consumer that calls a few times and then spins on its memory would wait out a lease for every
 * message. So after a short lease that left input waiting there is none for a while, and for twice
 * as long each time.
 */
static void reclaim(struct transport_poller *poller, uint64_t now)
{
	struct lease *lease = &poller->lease;
	bool paid = lease->periods >= PERIODS_THAT_PAID;
	bool left_input = poller_run(poller);

	coalesce_flush_all(poller);
	set_out(poller, false);
	if (paid) {
		lease->backoff = 0;
	} else if (left_input) {
		lease->backoff = MIN(MAX(2 * lease->backoff, BACKOFF_MIN), BACKOFF_MAX);
		lease->backoff_until = now + lease->backoff;
	}
}

static void period_ended(struct timer *timer)
{
	struct transport_poller *poller = container_of(timer, struct transport_poller, lease.timer);
	struct lease *lease = &poller->lease;

	group_enter(poller->group);
	if (lease->out && !lease->sleeper && !timer_armed(timer))
		reclaim(poller, time_now());
}

void lease_init(struct transport_poller *poller)
{
	poller->lease.timer.expired = period_ended;
}

static RARE bool poll_without_lease(struct transport_poller *poller, bool notify)
{
	struct lease *lease = &poller->lease;
	uint64_t now = time_now();

	/* Whoever empties a queue that has a CNO is about to wait, perhaps out of our sight. */
	if (!notify && thread_is_busy(now) && now >= lease->backoff_until) {
		set_out(poller, true);
		begin_period(poller, now);
	}
	return poller_run(poller);
}

OUT_OF_LINE bool lease_poll(struct transport_poller *poller, bool notify)
{
	uint64_t now;

	coalesce_flush_due(poller);
	if (unlikely(!poller->lease.out))
		return poll_without_lease(poller, notify);
	if (poller->lease.scans_left && !list_empty(&poller->scanned)) {
		poller->lease.scans_left--;
		return scan_run(poller, false);
	}
	now = time_now();
	poller->lease.scans_left = now - poller->lease.polled_at < TIGHT_POLLING ? BARE_SCANS : 0;
	poller->lease.polled_at = now;
	if (!poller->lease.sleeper)
		count_holder_call(poller, now);
	return poller_poll(poller, now);
}

void lease_return(struct transport_poller *poller)
{
	coalesce_flush_all(poller);
	if (!poller->lease.sleeper)
		set_out(poller, false);
}

void lease_count_streamed(struct transport_poller *poller, uint32_t length)
{
	poller->lease.streamed += length;
	if (poller->lease.streamed < STREAMED_PER_POLL)
		return;
	poller->lease.streamed = 0;
	lease_poll(poller, poller->notify_count);
}

/* One waiter at a time takes the sockets. It completes the work of the others too. */
void lease_wait_begin(struct transport_poller *poller, struct transport_wait *wait)
{
	struct lease *lease = &poller->lease;
	bool wants_completions = wait->cq || poller->notify_count;

	scan_rest_all(poller);
	coalesce_flush_all(poller);
	lease->waiters += wait->cq != NULL;
	if (lease->sleeper)
		return;
	set_out(poller, wants_completions);
	if (!wants_completions)
		return;
	lease->sleeper = wait;
	lease->sleep_began = time_now();
	wait->fds[wait->count++] = poll_set_pollfd(poller);
}

void lease_wait_end(struct transport_poller *poller, struct transport_wait *wait)
{
	struct lease *lease = &poller->lease;
	uint64_t now;

	lease->waiters -= wait->cq != NULL;
	if (lease->sleeper != wait)
		return;
	lease->sleeper = NULL;
	if (wait->fds[0].revents)
		poller_run_woken(poller, (uint32_t)wait->fds[0].revents);

	/* After a short sleep, another is likely to follow soon. */
	now = time_now();
	if (lease->waiters || now - lease->sleep_began > PERIOD || now < lease->backoff_until)
		set_out(poller, false);
	else if (!timer_armed(&lease->timer))
		begin_period(poller, now);
	else
		count_holder_call(poller, now);
}
