/* The heap of deadlines, against a plain array. */
#include "dapl/os/timer.h"

#include <stdlib.h>

#include "test/fixture/fixture.h"

enum {
	TIMERS = 200,
	STEPS = 20000
};

static uint64_t earliest(const struct timer *timers)
{
	uint64_t found = NEVER;

	for (int i = 0; i < TIMERS; i++)
		if (timer_armed(&timers[i]))
			found = MIN(found, timers[i].deadline);
	return found;
}

TEST(timer, first_is_the_earliest_through_any_adding_and_removing)
{
	static struct timer timers[TIMERS];
	struct timer_heap heap = { 0 };
	unsigned seed = 1;

	for (int step = 0; step < STEPS; step++) {
		bool take_first = heap.first && rand_r(&seed) % 4 == 0;
		struct timer *timer = take_first ? heap.first : &timers[rand_r(&seed) % TIMERS];

		if (timer_armed(timer)) {
			timer_heap_remove(&heap, timer);
		} else {
			timer->deadline = (uint64_t)(rand_r(&seed) % 500);
			timer_heap_add(&heap, timer);
		}
		CHECK_EQ(heap.first ? heap.first->deadline : NEVER, earliest(timers));
	}
}
