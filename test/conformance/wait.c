/* dat_evd_wait(): thresholds, timeouts, and everything that ends a wait. */
#include <signal.h>
#include <sys/param.h>

#include "test/conformance/conformance.h"

static DAT_EVD_HANDLE evd;
static struct waiter waiter;
static DAT_EVENT event;
static DAT_COUNT more;

static void open_with_evd(DAT_EVD_FLAGS flags)
{
	open_bare(&client);
	evd = new_evd(&client, 64, DAT_EVD_SOFTWARE_FLAG | flags);
}

TEST(wait, timeout_is_bare_and_on_time)
{
	open_side(&client);
	for (int i = 0; i < 2; i++) {
		int64_t began = now_us();

		more = -1;
		CHECK_RETURN(dat_evd_wait(i ? client.recv_evd : client.connect_evd, 20500, 1,
					  &event, &more),
			     DAT_TIMEOUT_EXPIRED);
		check_timed_out(began, 20500);
		CHECK_EQ(more, 0);
	}
	CHECK_RETURN(dat_evd_wait(client.recv_evd, 0, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
}

TEST(wait, timeout_takes_nothing_and_counts_the_rest)
{
	open_with_evd(0);
	post_software_event(evd, 1);
	post_software_event(evd, 2);
	CHECK_RETURN(dat_evd_wait(evd, 1000, 3, &event, &more), DAT_TIMEOUT_EXPIRED);
	CHECK_EQ(more, 2);
	CHECK_OK(dat_evd_wait(evd, 0, 2, &event, &more));
	CHECK_EQ(event.event_data.software_event_data.pointer, 1);
	CHECK_EQ(more, 1);
}

static void wait_with_bit_31(void *argument)
{
	(void)argument;
	CHECK_OK(dat_evd_wait(evd, 0x80000001, 1, &event, &more));
}

TEST(wait, long_timeout_is_not_shortened)
{
	open_with_evd(0);
	start_thread(&waiter.thread, wait_with_bit_31, NULL);
	await_asleep(&waiter.thread);
	expect_still_waiting(&waiter);
	post_software_event(evd, 1);
	join_thread(&waiter.thread);
}

TEST(wait, refuses_bad_arguments)
{
	open_with_evd(0);
	post_software_event(evd, 1);
	CHECK_BAD_ARG(dat_evd_wait(evd, 0, 0, &event, &more), 3);
	CHECK_BAD_ARG(dat_evd_wait(evd, 0, -1, &event, &more), 3);
	CHECK_BAD_ARG(dat_evd_wait(evd, 0, 65, &event, &more), 3);
	CHECK_BAD_ARG(dat_evd_wait(evd, 0, 1, NULL, &more), 4);
	expect_software_event(evd, 1);
}

TEST(wait, threshold_counts_software_events)
{
	open_with_evd(0);
	start_waiter(&waiter, evd, 40);
	for (int n = 1; n < 40; n++)
		post_software_event(evd, n);
	expect_still_waiting(&waiter);
	post_software_event(evd, 40);
	CHECK_OK(join_waiter(&waiter));
	CHECK_EQ(waiter.event.event_data.software_event_data.pointer, 1);
	CHECK_EQ(waiter.more, 39);
}

TEST(wait, threshold_counts_completions)
{
	open_connected();
	start_waiter(&waiter, server.recv_evd, 3);
	for (int n = 1; n <= 3; n++) {
		if (n == 3)
			expect_still_waiting(&waiter);
		post_recv(&server, 0, 8, n);
		post_send(&client, 0, 8, n);
		expect_request(&client, n, 8);
	}
	CHECK_OK(join_waiter(&waiter));
	CHECK_EQ(waiter.event.event_data.dto_completion_event_data.user_cookie.as_64, 1);
	CHECK_EQ(waiter.more, 2);
}

TEST(wait, has_the_evd_to_itself)
{
	open_with_evd(DAT_EVD_DTO_FLAG);
	start_waiter(&waiter, evd, 1);
	CHECK_SUBTYPE(dat_evd_wait(evd, 0, 1, &event, &more), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_EVD_WAITER);
	CHECK_ERROR(dat_evd_dequeue(evd, &event), DAT_INVALID_STATE);
	post_software_event(evd, 1);
	CHECK_OK(join_waiter(&waiter));
	expect_empty(evd);
}

TEST(wait, sees_an_endpoint_that_joins_later)
{
	open_pair();
	server.recv_evd = new_evd(&server, 4, DAT_EVD_DTO_FLAG);
	start_waiter(&waiter, server.recv_evd, 1);
	deepen_ep(&server, MIN(1000, server.limits.max_dto_per_ep));
	connect_sides(&client, &server);
	CHECK_OK(dat_evd_resize(server.recv_evd, 2000));
	post_recv(&server, 0, 8, 1);
	post_send(&client, 0, 8, 2);
	CHECK_OK(join_waiter(&waiter));
	CHECK_EQ(waiter.event.event_data.dto_completion_event_data.transfered_length, 8);
}

static void unwaitable_wakes_the_waiter(DAT_EVD_FLAGS flags)
{
	open_with_evd(flags);
	start_waiter(&waiter, evd, 1);
	CHECK_OK(dat_evd_set_unwaitable(evd));
	CHECK_SUBTYPE(join_waiter(&waiter), DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_UNWAITABLE);
	CHECK(query_evd(evd).evd_state & DAT_EVD_STATE_UNWAITABLE);
	CHECK_OK(dat_evd_set_unwaitable(evd));

	post_software_event(evd, 1);
	post_software_event(evd, 2);
	CHECK_ERROR(dat_evd_wait(evd, 0, 1, &event, &more), DAT_INVALID_STATE);
	expect_queued(evd, DAT_SOFTWARE_EVENT);
	CHECK_OK(dat_evd_clear_unwaitable(evd));
	CHECK(query_evd(evd).evd_state & DAT_EVD_STATE_WAITABLE);
	expect_software_event(evd, 2);
}

TEST(wait, unwaitable_ends_it_on_a_connection_evd)
{
	unwaitable_wakes_the_waiter(DAT_EVD_CONNECTION_FLAG);
}

TEST(wait, unwaitable_ends_it_on_a_dto_evd)
{
	unwaitable_wakes_the_waiter(DAT_EVD_DTO_FLAG);
}

TEST(wait, unwaitable_for_a_moment_still_ends_it)
{
	open_with_evd(0);
	start_waiter(&waiter, evd, 1);
	CHECK_OK(dat_evd_set_unwaitable(evd));
	CHECK_OK(dat_evd_clear_unwaitable(evd));
	CHECK_ERROR(join_waiter(&waiter), DAT_INVALID_STATE);
}

TEST(wait, free_ends_it_with_abort)
{
	open_with_evd(DAT_EVD_DTO_FLAG);
	start_waiter(&waiter, evd, 1);
	CHECK_OK(dat_evd_free(evd));
	CHECK_ERROR(join_waiter(&waiter), DAT_ABORT);
	dismantle_side(&client);
}

TEST(wait, works_on_a_disabled_evd)
{
	open_with_evd(0);
	CHECK_OK(dat_evd_disable(evd));
	start_waiter(&waiter, evd, 1);
	post_software_event(evd, 1);
	CHECK_OK(join_waiter(&waiter));
}

static void ignore(int number)
{
	(void)number;
}

TEST(wait, goes_on_after_a_signal_until_its_event_comes)
{
	DAT_CNO_HANDLE cno;

	CHECK_EQ(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL), 0);
	open_with_evd(DAT_EVD_DTO_FLAG);
	cno = new_cno(&client);
	CHECK_OK(dat_evd_modify_cno(evd, cno));
	for (int on_cno = 0; on_cno < 2; on_cno++) {
		if (on_cno)
			start_cno_waiter(&waiter, cno);
		else
			start_waiter(&waiter, evd, 1);
		CHECK_EQ(pthread_kill(waiter.thread.id, SIGUSR1), 0);
		expect_still_waiting(&waiter);
		post_software_event(evd, 1);
		CHECK_OK(join_waiter(&waiter));
	}
	CHECK_EQ(waiter.ready, evd);
}
