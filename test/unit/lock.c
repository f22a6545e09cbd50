/* The device lock. */
#include "dapl/lock.h"

#include "test/fixture/fixture.h"

enum {
	THREADS = 4,
	ROUNDS = 5000
};

static struct lock lock = LOCK_INITIALIZER;
static int total;

static void count(void *unused)
{
	(void)unused;
	for (int round = 0; round < ROUNDS; round++) {
		lock_acquire(&lock);
		total++;
		lock_release(&lock);
	}
}

TEST(lock, excludes)
{
	struct thread threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		start_thread(&threads[i], count, NULL);
	for (int i = 0; i < THREADS; i++)
		join_thread(&threads[i]);
	CHECK_EQ(total, THREADS * ROUNDS);
	CHECK(lock_try(&lock));
	CHECK(!lock_try(&lock));
}

static void take_number(void *number)
{
	lock_acquire(&lock);
	*(int *)number = total++;
	lock_release(&lock);
}

TEST(lock, goes_to_its_waiters_in_order_before_its_last_holder)
{
	struct thread threads[THREADS];
	int numbers[THREADS], own;

	lock_acquire(&lock);
	for (int i = 0; i < THREADS; i++) {
		start_thread(&threads[i], take_number, &numbers[i]);
		AWAIT(atomic_load(&lock.sleepers) == (unsigned)i + 1);
	}
	lock_release(&lock);
	take_number(&own);
	CHECK_EQ(own, THREADS);
	for (int i = 0; i < THREADS; i++) {
		join_thread(&threads[i]);
		CHECK_EQ(numbers[i], i);
	}
}

TEST(lock, forsaken_refuses_instead_of_blocking)
{
	lock_forsake(&lock);
	CHECK(!lock_acquire(&lock));
	CHECK(!lock_acquire(&lock));
}
