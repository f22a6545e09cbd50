/*
 * A lock that is handed to its waiters in turn. A pthread mutex is not: a consumer that polls in a
 * tight loop would keep the progress thread out of one for ever. This is also far cheaper, at one
 * instruction each way when nobody waits.
 */
#ifndef REDAPL_LOCK_H
#define REDAPL_LOCK_H

#include <stdatomic.h>

#include "dapl/base.h"

struct lock {
	/* -1 while it is free. Only the __atomic builtins can test a result at no cost. */
	int waiters;
	atomic_uint tickets, turns, sleepers;
	atomic_bool spinning_failed;
	bool forsaken;
};

#define LOCK_INITIALIZER                                                                           \
	{                                                                                          \
		.waiters = -1                                                                      \
	}

/* Takes it only if it is free. */
static inline bool lock_try(struct lock *lock)
{
	int unheld = -1;

	return __atomic_compare_exchange_n(&lock->waiters, &unheld, 0, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

/* True if it was free. If not, the caller has joined the queue, and must call lock_wait_turn(). */
static inline bool lock_claim(struct lock *lock)
{
	return likely(__atomic_add_fetch(&lock->waiters, 1, __ATOMIC_ACQUIRE) == 0);
}

/* Fails only on a forsaken lock. */
bool lock_wait_turn(struct lock *lock);
void lock_hand_over(struct lock *lock);

static inline bool lock_acquire(struct lock *lock)
{
	return lock_claim(lock) || lock_wait_turn(lock);
}

static inline void lock_release(struct lock *lock)
{
	if (unlikely(__atomic_sub_fetch(&lock->waiters, 1, __ATOMIC_RELEASE) >= 0))
		lock_hand_over(lock);
}

/* For a forked child, whose copy of the lock guards its parent's resources. */
void lock_forsake(struct lock *lock);

/* A condition variable: the wait releases @lock meanwhile, and may return early. */
void lock_await(struct lock *lock, atomic_uint *condition);
void lock_announce(atomic_uint *condition);

#endif
