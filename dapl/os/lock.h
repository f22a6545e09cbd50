/*
 * A lock that costs one instruction each way when nobody waits. A waiter that is running is served
 * next. One that sleeps may be passed over, for a while: handing over to it would stop everyone
 * until it woke. A pthread mutex would let a polling thread keep the others out for ever.
 */
#ifndef REDAPL_OS_LOCK_H
#define REDAPL_OS_LOCK_H

#include <stdatomic.h>
#include <time.h>

#include "dapl/os/base.h"

struct lock {
	/* The holder and the waiters, less one. Only the __atomic builtins test a result for free.
	 */
	int claims;
	atomic_uint state;
	atomic_uint spins_to_skip;
	atomic_bool busy;
	bool disabled;
};

#define LOCK_INITIALIZER                                                                           \
	{                                                                                          \
		.claims = -1                                                                       \
	}

enum lock_priority {
	LOCK_POLL, /* lets the holder go on for a few microseconds */
	LOCK_NORMAL,
	LOCK_URGENT, /* is not passed over even in its sleep */
};

/* True if it was free. If not, the caller counts as a waiter, and must call lock_wait(). */
static inline bool lock_claim(struct lock *lock)
{
	return likely(__atomic_add_fetch(&lock->claims, 1, __ATOMIC_ACQUIRE) == 0);
}

/* Fails only on a disabled lock. */
bool lock_wait(struct lock *lock, enum lock_priority priority);
bool lock_try(struct lock *lock);
void lock_vacate(struct lock *lock);

static inline bool lock_acquire(struct lock *lock)
{
	return lock_claim(lock) || lock_wait(lock, LOCK_NORMAL);
}

static inline void lock_release(struct lock *lock)
{
	if (unlikely(__atomic_sub_fetch(&lock->claims, 1, __ATOMIC_RELEASE) >= 0))
		lock_vacate(lock);
}

/* For its holder. Between turning this on and off, every lock_claim() fails. */
static inline void lock_divert(struct lock *lock, bool on)
{
	__atomic_add_fetch(&lock->claims, on ? 1 : -1, __ATOMIC_RELAXED);
}

/*
 * For its holder. A thread that comes back for the lock again and again with real work to do may
 * keep it for a while: the kernel's state for that work stays in its cache.
 */
static inline void lock_set_busy(struct lock *lock, bool busy)
{
	atomic_store_explicit(&lock->busy, busy, memory_order_relaxed);
}

/* When this thread last finished giving way to another. Until then it could answer nobody. */
uint64_t lock_last_turn(void);

/* For a forked child, whose copy of the lock guards its parent's resources. */
void lock_disable(struct lock *lock);

/* Sleeps while @counter is @seen. It may return early, and is no cancellation point. */
void counter_await(atomic_uint *counter, unsigned seen, const struct timespec *timeout);
void counter_advance(atomic_uint *counter);

#endif
