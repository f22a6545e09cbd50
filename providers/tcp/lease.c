/* Lending the engine to a consumer that polls or sleeps, and taking it back. */
#include "providers/tcp/lease.h"

#include <sys/epoll.h>

#include "providers/tcp/device.h"
#include "providers/tcp/pace.h"

#define TERM	MILLISECOND
#define BAN_MIN (4 * MILLISECOND)
#define BAN_MAX (512 * MILLISECOND)

enum {
	CALLS_PER_TERM = 4, /* to take the lease, or to keep it */
	TERMS_THAT_PAID = 4,
	STREAMED_PER_POLL = 256 * 1024,
};

static void set_out(struct transport *transport, bool out)
{
	struct lease *lease = &transport->lease;

	if (lease->out == out)
		return;
	if (!out)
		engine_restore(transport);
	lease->out = out;
	lease->calls = lease->terms = 0;
	loop_rewatch(transport->loop, &transport->engine.watch, out ? 0 : EPOLLIN);
}

static void begin_term(struct transport *transport, uint64_t now)
{
	transport->lease.calls = 0;
	loop_arm(transport->loop, &transport->lease.timer, now + TERM);
}

/* The holder puts the timer off itself: a wake-up of the progress thread would cost it far more. */
static RARE void add_term(struct transport *transport, uint64_t now)
{
	transport->lease.terms++;
	loop_arm(transport->loop, &transport->lease.timer, now + 2 * TERM);
	pace_follow_lease(transport, now);
	loop_put_off_alarm(transport->loop);
	/* However seldom it polls, the other sockets get a look each term. */
	transport->engine.hot_turns = 0;
}

static void count_holder_call(struct transport *transport)
{
	struct lease *lease = &transport->lease;
	uint64_t now;

	if (++lease->calls < CALLS_PER_TERM)
		return;
	lease->calls = 0;
	now = time_now();
	if (unlikely(lease->timer.deadline <= now + TERM))
		add_term(transport, now);
}

/*
 * A consumer that calls a few times and then spins on its memory would wait out a lease for every
 * message. So after a short lease that left input waiting there is none for a while, and for twice
 * as long each time.
 */
static void take_back(struct transport *transport, uint64_t now)
{
	struct lease *lease = &transport->lease;
	bool paid = lease->terms >= TERMS_THAT_PAID;
	bool left_input = engine_run(transport);

	pace_flush_all(transport);
	set_out(transport, false);
	if (paid) {
		lease->ban = 0;
	} else if (left_input) {
		lease->ban = MIN(MAX(2 * lease->ban, BAN_MIN), BAN_MAX);
		lease->banned_until = now + lease->ban;
	}
}

static void term_ended(struct timer *timer)
{
	struct transport *transport = container_of(timer, struct transport, lease.timer);
	struct lease *lease = &transport->lease;

	if (lease->out && !lease->holder_asleep)
		take_back(transport, time_now());
}

void lease_init(struct transport *transport)
{
	transport->lease.timer.expired = term_ended;
}

static RARE void poll_without_lease(struct transport *transport, bool attended)
{
	struct lease *lease = &transport->lease;
	uint64_t now = time_now();

	if (now - lease->run_began > TERM) {
		lease->run_began = now;
		lease->calls = 0;
	}
	/* Whoever empties a queue that has a CNO is about to wait, perhaps out of our sight. */
	if (!attended && ++lease->calls >= CALLS_PER_TERM && now >= lease->banned_until) {
		set_out(transport, true);
		begin_term(transport, now);
	}
	engine_run(transport);
}

void lease_poll(struct transport *transport, bool attended)
{
	pace_flush_due(transport);
	if (unlikely(!transport->lease.out)) {
		poll_without_lease(transport, attended);
	} else if (transport->lease.holder_asleep) {
		engine_poll_in_set(transport);
	} else {
		count_holder_call(transport);
		engine_poll(transport);
	}
}

void lease_count_streamed(struct transport *transport, uint32_t length)
{
	transport->lease.streamed += length;
	if (transport->lease.streamed < STREAMED_PER_POLL)
		return;
	transport->lease.streamed = 0;
	lease_poll(transport, transport->lease.attended);
}

/* One sleeper at a time takes the sockets. It completes the work of the others too. */
void transport_sleep_begin(struct transport *transport, struct transport_sleep *sleep)
{
	struct lease *lease = &transport->lease;
	bool wants_completions = sleep->cq || lease->attended;

	pace_flush_all(transport);
	engine_restore(transport);
	lease->sleepers += sleep->cq != NULL;
	if (lease->holder_asleep)
		return;
	set_out(transport, wants_completions);
	if (!wants_completions)
		return;
	lease->holder_asleep = true;
	lease->sleep_began = time_now();
	sleep->fds[sleep->count++] = (struct pollfd){ transport->engine.watch.fd, POLLIN, 0 };
}

void transport_sleep_end(struct transport *transport, struct transport_sleep *sleep)
{
	struct lease *lease = &transport->lease;
	uint64_t now;

	lease->sleepers -= sleep->cq != NULL;
	if (!sleep->count)
		return;
	if (sleep->fds[0].revents)
		engine_run_woken(transport);
	lease->holder_asleep = false;

	/* After a short sleep, another is likely to follow soon. */
	now = time_now();
	if (lease->sleepers || now - lease->sleep_began > TERM || now < lease->banned_until)
		set_out(transport, false);
	else if (!timer_armed(&lease->timer))
		begin_term(transport, now);
	else
		count_holder_call(transport);
}
