/* The slow paths of the lock. */
#include "dapl/os/lock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/os/timer.h"

#define SPIN_TIME  (20 * MICROSECOND) /* longer than a send on a socket takes */
#define POLL_PAUSE (4 * MICROSECOND)
#define BUSY_TURN  (250 * MICROSECOND)
#define STARVATION (500 * MICROSECOND)

/* The state. It matters only while someone waits. */
enum {
	VACANT = 1,
	HEIR = 2, /* one waiter has reserved the next turn */
	HEIR_ASLEEP = 4,
	OTHERS_ASLEEP = 8,
};

/* Spinning only delays a holder on the same CPU, so once it has failed it is tried rarely. */
enum {
	SKIPS_AFTER_FAILED_SPIN = 64
};

struct lock_waiter {
	struct lock *lock;
	bool heir;
	bool slept; /* so it may have used up a wake-up that other sleepers need too */
};

static THREAD_LOCAL uint64_t stood_back_until;

uint64_t lock_last_turn(void)
{
	return stood_back_until;
}

static void futex(atomic_uint *word, int operation, unsigned value, unsigned sleepers)
{
	syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, NULL, NULL, sleepers);
}

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#endif
}

static bool can_take(const struct lock_waiter *waiter, unsigned state)
{
	return (state & VACANT) && (waiter->heir || !(state & HEIR));
}

static bool take(const struct lock_waiter *waiter)
{
	unsigned state = atomic_load_explicit(&waiter->lock->state, memory_order_relaxed);

	while (can_take(waiter, state))
		if (atomic_compare_exchange_weak(&waiter->lock->state, &state,
						 waiter->slept ? OTHERS_ASLEEP
							       : state & OTHERS_ASLEEP))
			return true;
	return false;
}

static void set_heir(struct lock_waiter *waiter, bool wanted)
{
	atomic_uint *state = &waiter->lock->state;

	if (wanted && !waiter->heir &&
	    !(atomic_load_explicit(state, memory_order_relaxed) & HEIR)) {
		waiter->heir = !(atomic_fetch_or(state, HEIR) & HEIR);
	} else if (!wanted && waiter->heir) {
		atomic_fetch_and(state, ~(unsigned)HEIR);
		waiter->heir = false;
	}
}

static bool is_busy(const struct lock *lock)
{
	return atomic_load_explicit(&lock->busy, memory_order_relaxed);
}

/* With the claim withdrawn, the holder is back on its fast path. True if the lock was then free. */
static bool stand_back(struct lock *lock)
{
	uint64_t now = time_now(), turn_end = now + BUSY_TURN;
	int claims = __atomic_load_n(&lock->claims, __ATOMIC_RELAXED);

	/* The only claimant is about to be given the lock, and must stay. */
	if (claims <= 0 || !__atomic_compare_exchange_n(&lock->claims, &claims, claims - 1, false,
							__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return false;
	do {
		for (uint64_t end = now + POLL_PAUSE; (now = time_now()) < end;)
			relax();
	} while (is_busy(lock) && __atomic_load_n(&lock->claims, __ATOMIC_RELAXED) >= 0 &&
		 now < turn_end);
	stood_back_until = now;
	return lock_claim(lock);
}

static bool spin(struct lock_waiter *waiter, enum lock_priority priority)
{
	struct lock *lock = waiter->lock;
	unsigned skips = atomic_load_explicit(&lock->spins_to_skip, memory_order_relaxed);
	bool gives_way = priority == LOCK_POLL || (priority == LOCK_NORMAL && is_busy(lock));

	if (!skips) {
		if (gives_way && !waiter->slept && !waiter->heir && stand_back(lock))
			return true;
		for (uint64_t end = time_now() + SPIN_TIME; time_now() < end; relax()) {
			set_heir(waiter, true);
			if (take(waiter))
				return true;
		}
	}
	atomic_store_explicit(&lock->spins_to_skip, skips ? skips - 1 : SKIPS_AFTER_FAILED_SPIN,
			      memory_order_relaxed);
	return false;
}

static void sleep_once(struct lock_waiter *waiter)
{
	unsigned bit = waiter->heir ? HEIR_ASLEEP : OTHERS_ASLEEP;
	unsigned state = atomic_fetch_or(&waiter->lock->state, bit) | bit;

	if (can_take(waiter, state))
		return;
	futex(&waiter->lock->state, FUTEX_WAIT_BITSET, state, bit);
	waiter->slept |= !waiter->heir;
}

OUT_OF_LINE bool lock_wait(struct lock *lock, enum lock_priority priority)
{
	struct lock_waiter waiter = { .lock = lock };
	uint64_t began = 0;

	if (lock->disabled)
		return false;
	while (!take(&waiter) && !spin(&waiter, priority)) {
		uint64_t now = time_now();

		began = began ? began : now;
		set_heir(&waiter, priority == LOCK_URGENT || now - began > STARVATION);
		sleep_once(&waiter);
	}
	return true;
}

OUT_OF_LINE void lock_vacate(struct lock *lock)
{
	unsigned state = atomic_fetch_or(&lock->state, VACANT);

	if (state & HEIR_ASLEEP) {
		futex(&lock->state, FUTEX_WAKE_BITSET, 1, HEIR_ASLEEP);
	} else if (state & OTHERS_ASLEEP) {
		atomic_fetch_and(&lock->state, ~(unsigned)OTHERS_ASLEEP);
		futex(&lock->state, FUTEX_WAKE_BITSET, 1, OTHERS_ASLEEP);
	}
}

bool lock_try(struct lock *lock)
{
	int unclaimed = -1;

	if (__atomic_compare_exchange_n(&lock->claims, &unclaimed, 0, false, __ATOMIC_ACQUIRE,
					__ATOMIC_RELAXED))
		return true;
	if (lock->disabled || !take(&(struct lock_waiter){ .lock = lock }))
		return false;
	__atomic_add_fetch(&lock->claims, 1, __ATOMIC_RELAXED);
	return true;
}

void lock_disable(struct lock *lock)
{
	lock_divert(lock, true);
	lock->disabled = true;
}

void counter_await(atomic_uint *counter, unsigned seen, const struct timespec *timeout)
{
	syscall(SYS_futex, counter, FUTEX_WAIT_PRIVATE, seen, timeout);
}

void counter_advance(atomic_uint *counter)
{
	atomic_fetch_add(counter, 1);
	futex(counter, FUTEX_WAKE, INT_MAX, 0);
}
