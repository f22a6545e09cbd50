/* Deadlines, kept in a pairing heap: arming one allocates nothing, so it cannot fail. */
#ifndef REDAPL_OS_TIMER_H
#define REDAPL_OS_TIMER_H

#include "dapl/os/base.h"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND	    (1000 * MILLISECOND)
#define NEVER	    UINT64_MAX

/* Zeroed, with @expired set, it is ready to arm. */
struct timer {
	void (*expired)(struct timer *timer);
	uint64_t deadline;
	struct timer *child, *sibling;
	struct timer **link; /* what points here */
	bool armed;
};

struct timer_heap {
	struct timer *first;
};

/* Nanoseconds of CLOCK_MONOTONIC. */
uint64_t time_now(void);
struct timespec time_to_timespec(uint64_t time);

static inline bool timer_armed(const struct timer *timer)
{
	return load_acquire(&timer->armed);
}

/*
 * A timeout that is counted in slices, each of which starts when the last is seen to be over. So a
 * job that is suspended, for however long, loses one slice and not its connections.
 */
struct countdown {
	uint64_t due; /* when to call countdown_expired() */
	uint64_t slice;
	unsigned slices_left;
};

/* @duration may be NEVER. */
void countdown_start(struct countdown *countdown, uint64_t duration);
bool countdown_expired(struct countdown *countdown);

void timer_heap_add(struct timer_heap *heap, struct timer *timer);
void timer_heap_remove(struct timer_heap *heap, struct timer *timer);

#endif
