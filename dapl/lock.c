/* The slow paths of the lock. */
#include "dapl/lock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	SPINS_BEFORE_SLEEP = 200, /* about as long as the holder's one system call takes */
	WAITS_PER_TRIAL = 32,
};

static void futex(atomic_uint *word, int operation, unsigned value, unsigned wakers)
{
	syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, NULL, NULL, wakers);
}

/* Lets a release wake the one thread whose turn has come. */
static unsigned ticket_bit(unsigned ticket)
{
	return 1U << (ticket % 32);
}

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#endif
}

/* Both counts wrap. */
static bool turn_has_come(unsigned turns, unsigned ticket)
{
	return (int)(turns - ticket) > 0;
}

/* Spinning only delays a holder on the same CPU, so once it has failed it is tried rarely. */
static bool spin_for_turn(struct lock *lock, unsigned ticket)
{
	bool served = false;

	if (atomic_load_explicit(&lock->spinning_failed, memory_order_relaxed) &&
	    ticket % WAITS_PER_TRIAL)
		return false;
	for (int spin = 0; spin < SPINS_BEFORE_SLEEP && !served; spin++) {
		relax();
		served = turn_has_come(atomic_load(&lock->turns), ticket);
	}
	atomic_store_explicit(&lock->spinning_failed, !served, memory_order_relaxed);
	return served;
}

RARE bool lock_wait_turn(struct lock *lock)
{
	unsigned ticket, turns;

	if (lock->forsaken)
		return false;
	ticket = atomic_fetch_add(&lock->tickets, 1);
	if (spin_for_turn(lock, ticket))
		return true;
	atomic_fetch_add(&lock->sleepers, 1);
	while (!turn_has_come(turns = atomic_load(&lock->turns), ticket))
		futex(&lock->turns, FUTEX_WAIT_BITSET, turns, ticket_bit(ticket));
	atomic_fetch_sub(&lock->sleepers, 1);
	return true;
}

RARE void lock_hand_over(struct lock *lock)
{
	unsigned ticket = atomic_fetch_add(&lock->turns, 1);

	if (atomic_load(&lock->sleepers))
		futex(&lock->turns, FUTEX_WAKE_BITSET, INT_MAX, ticket_bit(ticket));
}

void lock_forsake(struct lock *lock)
{
	/* A claim that is never released sends every later caller down the slow path. */
	lock_claim(lock);
	lock->forsaken = true;
}

void lock_await(struct lock *lock, atomic_uint *condition)
{
	unsigned seen = atomic_load(condition);

	lock_release(lock);
	futex(condition, FUTEX_WAIT, seen, 0);
	lock_acquire(lock);
}

void lock_announce(atomic_uint *condition)
{
	atomic_fetch_add(condition, 1);
	futex(condition, FUTEX_WAKE, INT_MAX, 0);
}
