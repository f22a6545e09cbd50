/*
 * A ticket lock that sleeps. It is fair, which a pthread mutex is not: a consumer that polls in a
 * tight loop would keep the progress thread out of one for ever. It is also far cheaper.
 */
#ifndef REDAPL_LOCK_H
#define REDAPL_LOCK_H

#include <stdatomic.h>

#include "dapl/base.h"

struct lock {
	atomic_uint next_ticket;
	atomic_uint serving;
	atomic_uint sleepers;
	bool forsaken;
};

bool lock_wait_turn(struct lock *lock, unsigned ticket);
void lock_wake_next(struct lock *lock);

/* Fails only on a forsaken lock. */
static inline bool lock_acquire(struct lock *lock)
{
	unsigned ticket = atomic_fetch_add_explicit(&lock->next_ticket, 1, memory_order_relaxed);

	return likely(atomic_load(&lock->serving) == ticket) || lock_wait_turn(lock, ticket);
}

#define LOCK_INITIALIZER                                                                           \
	{                                                                                          \
		0                                                                                  \
	}

/* Takes it only if it is free. */
static inline bool lock_try(struct lock *lock)
{
	unsigned turn = atomic_load(&lock->serving);

	return atomic_compare_exchange_strong(&lock->next_ticket, &turn, turn + 1);
}

static inline void lock_release(struct lock *lock)
{
	atomic_fetch_add(&lock->serving, 1);
	if (unlikely(atomic_load(&lock->sleepers)))
		lock_wake_next(lock);
}

/* For a forked child, whose copy of the lock guards its parent's resources. */
void lock_forsake(struct lock *lock);

/* A condition variable: the wait releases @lock meanwhile, and may return early. */
void lock_await(struct lock *lock, atomic_uint *condition);
void lock_announce(atomic_uint *condition);

#endif
