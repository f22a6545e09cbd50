/* Timers on a clock that moves only when a test moves it. */
#ifndef REDAPL_TEST_DCM_CLOCK_H
#define REDAPL_TEST_DCM_CLOCK_H

#include "dapl/os/timer.h"

struct test_clock {
	uint64_t now;
	struct timer_heap timers;
};

static inline void clock_arm(struct test_clock *clock, struct timer *timer, uint64_t delay)
{
	if (timer_armed(timer))
		timer_heap_remove(&clock->timers, timer);
	if (delay == NEVER)
		return;
	timer->deadline = clock->now + delay;
	timer_heap_add(&clock->timers, timer);
}

/* Each timer runs at its own deadline. */
static inline void clock_run_to(struct test_clock *clock, uint64_t time)
{
	for (struct timer *due; (due = clock->timers.first) && due->deadline <= time;) {
		clock->now = due->deadline;
		timer_heap_remove(&clock->timers, due);
		due->expired(due);
	}
	clock->now = time;
}

#endif
