/* The slow paths of the ticket lock. */
#include "dapl/lock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* About as long as the holder's one system call takes. */
enum {
	SPINS_BEFORE_SLEEP = 200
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

RARE bool lock_wait_turn(struct lock *lock, unsigned ticket)
{
	unsigned serving;

	if (lock->forsaken)
		return false;
	for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
		if (atomic_load(&lock->serving) == ticket)
			return true;
		relax();
	}
	atomic_fetch_add(&lock->sleepers, 1);
	while ((serving = atomic_load(&lock->serving)) != ticket)
		futex(&lock->serving, FUTEX_WAIT_BITSET, serving, ticket_bit(ticket));
	atomic_fetch_sub(&lock->sleepers, 1);
	return true;
}

RARE void lock_wake_next(struct lock *lock)
{
	futex(&lock->serving, FUTEX_WAKE_BITSET, INT_MAX, ticket_bit(atomic_load(&lock->serving)));
}

void lock_forsake(struct lock *lock)
{
	/* A ticket that is never served sends every later caller down the slow path. */
	atomic_fetch_add(&lock->next_ticket, 1);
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
