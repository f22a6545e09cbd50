/* The lock. */
#include "dapl/os/lock.h"

#include <unistd.h>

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

static void take_number(void *priority)
{
	if (!lock_claim(&lock))
		lock_wait(&lock, *(enum lock_priority *)priority);
	total++;
	lock_release(&lock);
}

TEST(lock, goes_to_an_urgent_sleeper_before_its_last_holder)
{
	struct thread thread;

	lock_acquire(&lock);
	start_thread(&thread, take_number, &(enum lock_priority){ LOCK_URGENT });
	AWAIT(atomic_load(&lock.state));
	lock_release(&lock);
	lock_acquire(&lock);
	CHECK_EQ(total, 1);
	lock_release(&lock);
	join_thread(&thread);
}

TEST(lock, starves_no_waiter_though_its_holder_comes_straight_back)
{
	static enum lock_priority priorities[THREADS] = { LOCK_POLL, LOCK_NORMAL, LOCK_URGENT };
	struct thread threads[THREADS];

	lock_acquire(&lock);
	for (int i = 0; i < THREADS; i++)
		start_thread(&threads[i], take_number, &priorities[i]);
	while (total < THREADS) {
		usleep(100);
		lock_release(&lock);
		lock_acquire(&lock);
	}
	lock_release(&lock);
	for (int i = 0; i < THREADS; i++)
		join_thread(&threads[i]);
	CHECK(lock_try(&lock));
}

TEST(lock, diverted_fails_every_claim_but_can_be_had)
{
	lock_acquire(&lock);
	lock_divert(&lock, true);
	lock_release(&lock);
	CHECK(lock_try(&lock));
	lock_release(&lock);
	CHECK(!lock_claim(&lock));
	CHECK(lock_wait(&lock, LOCK_POLL));
	lock_divert(&lock, false);
	lock_release(&lock);
	CHECK(lock_claim(&lock));
}

TEST(lock, disabled_refuses_instead_of_blocking)
{
	lock_disable(&lock);
	CHECK(!lock_acquire(&lock));
	CHECK(!lock_acquire(&lock));
}
