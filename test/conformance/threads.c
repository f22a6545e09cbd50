/* Many threads on one adapter, and threads that are cancelled. */
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

#define THREADS 4
#define EACH	250

static atomic_int completions[THREADS * EACH], completed;

static void post_and_reap(void *argument)
{
	uintptr_t next = (uintptr_t)argument * EACH, end = next + EACH;
	DAT_EVENT event;

	while (completed < THREADS * EACH) {
		const DAT_DTO_COMPLETION_EVENT_DATA *dto =
			&event.event_data.dto_completion_event_data;
		DAT_RETURN status = DAT_SUCCESS;

		while (next < end && !(status = try_write(&client, &server.buffer, 0, 8, next, 0)))
			next++;
		if (status != DAT_SUCCESS)
			CHECK_ERROR(status, DAT_INSUFFICIENT_RESOURCES);
		status = dat_evd_dequeue(client.request_evd, &event);
		if (status == DAT_QUEUE_EMPTY) {
			sched_yield();
			continue;
		}
		CHECK_OK(status);
		CHECK_EQ(dto->status, DAT_DTO_SUCCESS);
		CHECK_AT_MOST(dto->user_cookie.as_64, THREADS * EACH - 1);
		CHECK_EQ(completions[dto->user_cookie.as_64]++, 0);
		completed++;
	}
}

static void run_threads(void (*body)(void *))
{
	struct thread threads[THREADS];

	for (uintptr_t i = 0; i < THREADS; i++)
		start_thread(&threads[i], body, (void *)i);
	for (int i = 0; i < THREADS; i++)
		join_thread(&threads[i]);
}

TEST(threads, share_one_endpoint_and_one_evd)
{
	open_connected();
	run_threads(post_and_reap);
	expect_empty(client.request_evd);
}

static struct side with_own_objects(const struct side *shared)
{
	struct side side = { .ia = shared->ia, .address = shared->address, .pz = shared->pz };

	side.cr_evd = side.connect_evd = side.recv_evd =
		new_evd(&side, 8, DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG);
	side.request_evd = new_evd(&side, 8, DAT_EVD_DTO_FLAG);
	side.ep = new_ep(&side, NULL);
	side.buffer = new_buffer(&side, 4 * KIB, DAT_MEM_PRIV_ALL_FLAG);
	return side;
}

static void connect_again_and_again(void *argument)
{
	struct side active = with_own_objects(&client), passive = with_own_objects(&server);

	for (uintptr_t i = 0; i < 5; i++) {
		connect_sides(&active, &passive);
		check_connected(&active, &passive);
		disconnect_sides(&active, &passive, (i + (uintptr_t)argument) % 2);
		replace_ep(&active, NULL);
		CHECK_OK(dat_ep_reset(passive.ep));
	}
}

TEST(threads, connect_and_transfer_on_one_ia_at_once)
{
	open_pair();
	run_threads(connect_again_and_again);
}

static void open_again_and_again(void *argument)
{
	struct side side;

	(void)argument;
	for (int i = 0; i < 10; i++) {
		open_side(&side);
		dismantle_side(&side);
	}
}

TEST(threads, open_and_close_at_once)
{
	run_threads(open_again_and_again);
}

TEST(threads, of_the_library_take_no_signal)
{
	sigset_t signals;

	open_connected();
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	CHECK_EQ(pthread_sigmask(SIG_BLOCK, &signals, NULL), 0);
	/* Any thread that could take it would end the process. */
	CHECK_EQ(kill(getpid(), SIGUSR1), 0);
	check_connected(&client, &server);
	CHECK_EQ(sigwaitinfo(&signals, NULL), SIGUSR1);
}

static atomic_int events_taken;

/* As MVAPICH2's connection thread does. */
static void wait_until_cancelled(void *evd)
{
	static DAT_EVENT event;
	static DAT_COUNT more;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	while (dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, &event, &more) == DAT_SUCCESS)
		events_taken++;
}

static void need_cancellation(void)
{
#ifdef __SANITIZE_THREAD__
	exclude("ThreadSanitizer ignores the locking of a thread that was cancelled in ppoll()");
#endif
}

static void cancel(struct thread *thread)
{
	CHECK_EQ(pthread_cancel(thread->id), 0);
	CHECK_EQ(join_thread(thread), PTHREAD_CANCELED);
}

TEST(cancel, asynchronous_in_a_wait_leaves_the_evd_usable_and_free)
{
	struct thread thread;

	need_cancellation();
	open_pair();
	for (int i = 0; i < 2; i++) {
		start_thread(&thread, wait_until_cancelled, i ? server.recv_evd : server.cr_evd);
		await_asleep(&thread);
		cancel(&thread);
	}
	connect_sides(&client, &server);
	check_connected(&client, &server);
	dismantle_side(&server);
}

TEST(cancel, asynchronous_at_any_moment_holds_no_lock)
{
	struct thread thread;
	DAT_EVD_HANDLE evd;

	need_cancellation();
	open_connected();
	for (int round = 0; round < 60; round++) {
		evd = new_evd(&server, 256, DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DTO_FLAG);
		events_taken = 0;
		start_thread(&thread, wait_until_cancelled, evd);
		post_software_event(evd, 0);
		AWAIT(events_taken > 0);
		for (int n = 0; n < 4 * round; n++)
			post_software_event(evd, n);
		cancel(&thread);
		CHECK_OK(dat_evd_free(evd));
	}
	check_connected(&client, &server);
}

static void look_until_cancelled(void *evd)
{
	static DAT_EVENT event;
	static DAT_COUNT more;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	for (;; events_taken++) {
		try_software_event(evd, 0);
		dat_evd_wait(evd, 0, 1, &event, &more);
	}
}

/* The signal is sent between two calls, and arrives within the next. */
TEST(cancel, asynchronous_never_lands_within_a_call)
{
	struct thread thread;

	need_cancellation();
	open_side(&server);
	for (int round = 0; round < 300; round++) {
		DAT_EVD_HANDLE evd = new_evd(&server, 4, DAT_EVD_SOFTWARE_FLAG);

		events_taken = 0;
		start_thread(&thread, look_until_cancelled, evd);
		AWAIT(events_taken > 0);
		cancel(&thread);
		CHECK_OK(dat_evd_free(evd));
	}
}

TEST(cancel, deferred_works_in_both_waits)
{
	struct waiter waiter;
	DAT_CNO_HANDLE cno;

	need_cancellation();
	open_side(&server);
	cno = new_cno(&server);
	start_cno_waiter(&waiter, cno);
	cancel(&waiter.thread);
	CHECK_OK(dat_cno_free(cno));
	start_waiter(&waiter, server.recv_evd, 1);
	cancel(&waiter.thread);
	dismantle_side(&server);
}

static void use_while_cancelled(void *argument)
{
	(void)argument;
	pthread_cancel(pthread_self());
	open_side(&client);
	start_listening(&client);
	dismantle_side(&client);
}

TEST(cancel, pending_does_not_strike_in_other_calls)
{
	struct thread thread;

	start_thread(&thread, use_while_cancelled, NULL);
	join_thread(&thread);
	CHECK(thread.returned);
}
