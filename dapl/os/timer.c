/* The clock, countdowns, and the heap of deadlines. */
#include "dapl/os/timer.h"

#include <time.h>

uint64_t time_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

struct timespec time_to_timespec(uint64_t time)
{
	return (struct timespec){ .tv_sec = (time_t)(time / SECOND),
				  .tv_nsec = (long)(time % SECOND) };
}

void countdown_start(struct countdown *countdown, uint64_t duration)
{
	enum {
		SLICES = 8
	};

	countdown->slice = duration / SLICES + 1;
	countdown->slices_left = SLICES;
	countdown->due = duration == NEVER ? NEVER : time_now() + countdown->slice;
}

bool countdown_expired(struct countdown *countdown)
{
	uint64_t now = time_now();

	if (countdown->slices_left && now >= countdown->due) {
		countdown->slices_left--;
		countdown->due = now + countdown->slice;
	}
	return !countdown->slices_left;
}

static void place(struct timer **link, struct timer *timer)
{
	*link = timer;
	if (timer)
		timer->link = link;
}

/* Joins two heaps; the later root becomes the first child of the earlier. */
static struct timer *meld(struct timer *a, struct timer *b)
{
	struct timer *early, *late;

	if (!a || !b)
		return a ? a : b;
	early = b->deadline < a->deadline ? b : a;
	late = early == a ? b : a;
	place(&late->sibling, early->child);
	place(&early->child, late);
	return early;
}

/* Melding in pairs first is what keeps the heap shallow. */
static struct timer *meld_siblings(struct timer *first)
{
	struct timer *pairs = NULL, *root = NULL;

	while (first) {
		struct timer *second = first->sibling;
		struct timer *rest = second ? second->sibling : NULL;
		struct timer *pair = meld(first, second);

		pair->sibling = pairs;
		pairs = pair;
		first = rest;
	}
	while (pairs) {
		struct timer *pair = pairs;

		pairs = pair->sibling;
		pair->sibling = NULL;
		root = meld(root, pair);
	}
	return root;
}

void timer_heap_add(struct timer_heap *heap, struct timer *timer)
{
	timer->child = timer->sibling = NULL;
	store_release(&timer->armed, true);
	place(&heap->first, meld(heap->first, timer));
}

void timer_heap_remove(struct timer_heap *heap, struct timer *timer)
{
	place(timer->link, timer->sibling);
	store_release(&timer->armed, false);
	place(&heap->first, meld(heap->first, meld_siblings(timer->child)));
}
