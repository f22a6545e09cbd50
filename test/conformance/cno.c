/* Consumer notification objects: waiting, descriptors and agents. */
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>

#include "test/conformance/conformance.h"

static DAT_CNO_HANDLE cno;
static DAT_EVD_HANDLE evds[2];
static struct waiter waiter;

static void attach_software_evds(void)
{
	for (int i = 0; i < 2; i++)
		CHECK_OK(dat_evd_create(server.ia, 8, cno, DAT_EVD_SOFTWARE_FLAG, &evds[i]));
}

static void open_with_cno(void)
{
	open_pair();
	cno = new_cno(&server);
	attach_software_evds();
}

static DAT_EVD_HANDLE next_ready(void)
{
	DAT_EVD_HANDLE evd;

	CHECK_OK(dat_cno_wait(cno, DEADLINE_US, &evd));
	return evd;
}

static void expect_none_ready(void)
{
	DAT_EVD_HANDLE evd = &evd;

	CHECK_RETURN(dat_cno_wait(cno, 0, &evd), DAT_QUEUE_EMPTY);
	CHECK_EQ(evd, NULL);
}

static void expect_woken_by(DAT_EVD_HANDLE evd)
{
	CHECK_OK(join_waiter(&waiter));
	CHECK_EQ(waiter.ready, evd);
}

static DAT_CNO_PARAM query_cno(void)
{
	DAT_CNO_PARAM param;

	CHECK_OK(dat_cno_query(cno, DAT_CNO_FIELD_ALL, &param));
	return param;
}

TEST(cno, query_and_timeout)
{
	DAT_EVD_HANDLE evd = &evd;
	int64_t began;

	open_with_cno();
	CHECK_EQ(query_cno().ia_handle, server.ia);
	CHECK_EQ(query_cno().proxy_type, DAT_PROXY_TYPE_NONE);
	CHECK_EQ(query_evd(evds[0]).cno_handle, cno);
	began = now_us();
	CHECK_RETURN(dat_cno_wait(cno, 20500, &evd), DAT_QUEUE_EMPTY);
	check_timed_out(began, 20500);
	CHECK_EQ(evd, NULL);
	CHECK_BAD_ARG(dat_cno_wait(cno, 0, NULL), 3);
	CHECK_BAD_ARG(dat_cno_trigger(cno, NULL), 2);
}

TEST(cno, software_event_wakes_a_sleeper)
{
	open_with_cno();
	start_cno_waiter(&waiter, cno);
	post_software_event(evds[1], 1);
	expect_woken_by(evds[1]);
}

TEST(cno, request_and_connection_event_wake_a_sleeper)
{
	open_with_cno();
	CHECK_OK(dat_evd_modify_cno(server.cr_evd, cno));
	CHECK_OK(dat_evd_modify_cno(server.connect_evd, cno));
	start_listening(&server);
	start_cno_waiter(&waiter, cno);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_woken_by(server.cr_evd);
	CHECK_OK(dat_cr_accept(expect_cr(&server), server.ep, 0, NULL));
	CHECK_EQ(next_ready(), server.connect_evd);
	expect_queued(server.connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
}

TEST(cno, each_completion_wakes_a_sleeper)
{
	open_with_cno();
	connect_sides(&client, &server);
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, cno));
	for (int n = 0; n < 50; n++) {
		post_recv(&server, 0, 8, n);
		if (n < 3)
			start_cno_waiter(&waiter, cno);
		post_send(&client, 0, 8, n);
		if (n < 3)
			expect_woken_by(server.recv_evd);
		CHECK_EQ(next_ready(), server.recv_evd);
		expect_queued(server.recv_evd, DAT_DTO_COMPLETION_EVENT);
		expect_request(&client, n, 8);
	}
	expect_none_ready();
}

TEST(cno, sees_a_completion_from_before_it_was_attached)
{
	open_with_cno();
	connect_sides(&client, &server);
	post_recv(&server, 0, 8, 1);
	post_send(&client, 0, 8, 2);
	expect_request(&client, 2, 8);
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, cno));
	CHECK_EQ(next_ready(), server.recv_evd);
}

TEST(cno, is_level_triggered_and_takes_turns)
{
	DAT_EVD_HANDLE evd;

	open_with_cno();
	post_software_event(evds[0], 1);
	post_software_event(evds[1], 2);
	for (int i = 0; i < 4; i++)
		CHECK_EQ(next_ready(), evds[i % 2]);
	expect_software_event(evds[0], 1);
	CHECK_OK(dat_cno_trigger(cno, &evd));
	CHECK_EQ(evd, evds[1]);
	expect_software_event(evds[1], 2);
	CHECK_RETURN(dat_cno_trigger(cno, &evd), DAT_QUEUE_EMPTY);
	expect_none_ready();
}

TEST(cno, disabled_evd_is_silent_until_enabled)
{
	open_with_cno();
	CHECK_OK(dat_evd_disable(evds[0]));
	CHECK(query_evd(evds[0]).evd_state & DAT_EVD_STATE_DISABLED);
	start_cno_waiter(&waiter, cno);
	post_software_event(evds[0], 1);
	expect_still_waiting(&waiter);
	CHECK_OK(dat_evd_enable(evds[0]));
	CHECK(query_evd(evds[0]).evd_state & DAT_EVD_STATE_ENABLED);
	expect_woken_by(evds[0]);
	CHECK_OK(dat_evd_disable(evds[0]));
	expect_none_ready();
}

TEST(cno, evd_with_a_waiter_is_silent)
{
	struct waiter direct;

	open_with_cno();
	start_waiter(&direct, evds[0], 2);
	post_software_event(evds[0], 1);
	expect_none_ready();
	post_software_event(evds[0], 2);
	CHECK_OK(join_waiter(&direct));
	CHECK_EQ(next_ready(), evds[0]);
}

TEST(cno, modify_moves_an_evd)
{
	DAT_CNO_HANDLE first;

	open_with_cno();
	first = cno;
	post_software_event(evds[0], 1);
	CHECK_OK(dat_evd_modify_cno(evds[0], new_cno(&server)));
	expect_none_ready();
	cno = query_evd(evds[0]).cno_handle;
	CHECK(cno != first);
	CHECK_EQ(next_ready(), evds[0]);
	CHECK_ERROR(dat_evd_modify_cno(evds[0], evds[1]), DAT_INVALID_HANDLE);
	CHECK_OK(dat_evd_modify_cno(evds[0], NULL));
	CHECK_EQ(query_evd(evds[0]).cno_handle, NULL);
	expect_none_ready();
	CHECK_OK(dat_cno_free(cno));
}

TEST(cno, is_busy_with_evds_or_waiters)
{
	open_with_cno();
	CHECK_SUBTYPE(dat_cno_free(cno), DAT_INVALID_STATE, DAT_INVALID_STATE_CNO_IN_USE);
	cno = new_cno(&server);
	start_cno_waiter(&waiter, cno);
	CHECK_SUBTYPE(dat_cno_free(cno), DAT_INVALID_STATE, DAT_INVALID_STATE_CNO_IN_USE);
	close_side(&server);
	expect_woken_by(NULL);
}

TEST(cno, last_evd_to_leave_releases_the_waiters)
{
	struct waiter second;

	open_with_cno();
	start_cno_waiter(&waiter, cno);
	start_cno_waiter(&second, cno);
	CHECK_OK(dat_evd_free(evds[0]));
	expect_still_waiting(&waiter);
	CHECK_OK(dat_evd_free(evds[1]));
	expect_woken_by(NULL);
	CHECK_OK(join_waiter(&second));
	CHECK_EQ(second.ready, NULL);
	CHECK_OK(dat_cno_free(cno));
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) == 1;
}

TEST(cno, descriptor_is_readable_exactly_while_an_evd_is_ready)
{
	DAT_FD fd;

	open_bare(&server);
	CHECK_OK(dat_cno_fd_create(server.ia, &fd, &cno));
	CHECK_EQ(query_cno().proxy_type, DAT_PROXY_TYPE_FD);
	CHECK_EQ(query_cno().proxy.fd, fd);
	attach_software_evds();
	CHECK(!is_readable(fd));
	post_software_event(evds[0], 1);
	post_software_event(evds[1], 2);
	expect_software_event(evds[0], 1);
	CHECK(is_readable(fd));
	expect_software_event(evds[1], 2);
	CHECK(!is_readable(fd));
	for (int i = 0; i < 2; i++)
		CHECK_OK(dat_evd_free(evds[i]));
	CHECK_OK(dat_cno_free(cno));
	CHECK_EQ(fcntl(fd, F_GETFD), -1);
}

TEST(cno, descriptor_reports_completions_to_epoll)
{
	struct epoll_event ready = { .events = EPOLLIN };
	int poller = epoll_create1(EPOLL_CLOEXEC);
	DAT_EVD_HANDLE evd;
	DAT_FD fd;

	open_connected();
	CHECK_OK(dat_cno_fd_create(server.ia, &fd, &cno));
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, cno));
	CHECK_EQ(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &ready), 0);
	for (int n = 0; n < 10; n++) {
		post_recv(&server, 0, 8, n);
		post_send(&client, 0, 8, n);
		CHECK_EQ(epoll_wait(poller, &ready, 1, (int)(DEADLINE_US / 1000)), 1);
		CHECK_OK(dat_cno_trigger(cno, &evd));
		CHECK_EQ(evd, server.recv_evd);
		expect_queued(evd, DAT_DTO_COMPLETION_EVENT);
		CHECK(!is_readable(fd));
	}
}

struct tally {
	atomic_int events;
	atomic_bool hold, inside;
};

/* It sets itself again before it empties the EVDs, so that no event falls between the two. */
static void drain(void *argument, DAT_EVD_HANDLE evd)
{
	struct tally *tally = argument;
	DAT_EVENT event;

	tally->inside = true;
	AWAIT(!tally->hold);
	CHECK_OK(dat_cno_modify_agent(cno, (DAT_OS_WAIT_PROXY_AGENT){ tally, drain }));
	while (dat_cno_trigger(cno, &evd) == DAT_SUCCESS &&
	       dat_evd_dequeue(evd, &event) == DAT_SUCCESS)
		tally->events++;
	tally->inside = false;
}

static void open_with_agent(struct tally *tally)
{
	open_connected();
	CHECK_OK(dat_cno_create(server.ia, (DAT_OS_WAIT_PROXY_AGENT){ tally, drain }, &cno));
	attach_software_evds();
	CHECK_OK(dat_evd_modify_cno(server.recv_evd, cno));
}

static void send_to_agent(void)
{
	post_recv(&server, 0, 8, 1);
	post_send(&client, 0, 8, 1);
	expect_request(&client, 1, 8);
}

TEST(cno, agent_that_sets_itself_again_hears_of_every_event)
{
	static struct tally tally;

	open_with_agent(&tally);
	CHECK_EQ(query_cno().proxy_type, DAT_PROXY_TYPE_AGENT);
	CHECK_EQ(query_cno().proxy.agent.instance_data, &tally);
	for (int n = 1; n <= 50; n++) {
		send_to_agent();
		post_software_event(evds[n % 2], n);
		AWAIT(tally.events == 2 * n);
	}
	AWAIT(!tally.inside);
}

TEST(cno, agent_can_be_replaced_and_removed)
{
	static struct tally first, second;

	open_with_agent(&first);
	CHECK_OK(dat_cno_modify_agent(cno, (DAT_OS_WAIT_PROXY_AGENT){ &second, drain }));
	post_software_event(evds[0], 1);
	AWAIT(second.events == 1 && !second.inside);
	CHECK_OK(dat_cno_modify_agent(cno, DAT_OS_WAIT_PROXY_AGENT_NULL));
	CHECK_EQ(query_cno().proxy_type, DAT_PROXY_TYPE_NONE);
	post_software_event(evds[0], 2);
	stay_quiet();
	expect_software_event(evds[0], 2);
	CHECK_EQ(first.events, 0);
}

static void hold_agent(struct tally *tally)
{
	tally->hold = true;
	open_with_agent(tally);
	send_to_agent();
	AWAIT(tally->inside);
}

static void release_agent(struct tally *tally)
{
	tally->hold = false;
	AWAIT(!tally->inside);
}

TEST(cno, slow_agent_delays_no_timer_of_its_own_ia)
{
	static struct tally tally;
	struct side caller;

	hold_agent(&tally);
	caller = sibling(&server);
	start_listening(&client);
	CHECK_OK(try_connect(&caller, &client, QUIET_US, 0, NULL));
	expect_event(caller.connect_evd, DAT_CONNECTION_EVENT_TIMED_OUT);
	release_agent(&tally);
}

static void count_call(void *calls, DAT_EVD_HANDLE evd)
{
	CHECK_EQ(evd, evds[0]);
	++*(atomic_int *)calls;
}

/* Each call waits behind the slow agent of another CNO. */
TEST(cno, call_that_has_not_begun_goes_with_its_evd_or_its_agent)
{
	static atomic_int calls, removed_calls;
	static struct tally tally;
	DAT_CNO_HANDLE second, third;
	DAT_EVD_HANDLE doomed;

	hold_agent(&tally);
	CHECK_OK(dat_cno_create(server.ia, (DAT_OS_WAIT_PROXY_AGENT){ &calls, count_call },
				&second));
	CHECK_OK(dat_evd_create(server.ia, 8, second, DAT_EVD_SOFTWARE_FLAG, &doomed));
	post_software_event(doomed, 1);
	CHECK_OK(dat_evd_free(doomed));
	CHECK_OK(dat_cno_create(server.ia, (DAT_OS_WAIT_PROXY_AGENT){ &removed_calls, count_call },
				&third));
	CHECK_OK(dat_evd_modify_cno(evds[1], third));
	post_software_event(evds[1], 2);
	CHECK_OK(dat_cno_modify_agent(third, DAT_OS_WAIT_PROXY_AGENT_NULL));
	release_agent(&tally);

	/* The agent that was never called is still set. */
	CHECK_OK(dat_evd_modify_cno(evds[0], second));
	post_software_event(evds[0], 3);
	AWAIT(calls == 1);
	CHECK_EQ(removed_calls, 0);
}

/* Stays until it is released, and then makes no call. */
static void linger(void *argument, DAT_EVD_HANDLE evd)
{
	struct tally *tally = argument;

	tally->inside = true;
	AWAIT(!tally->hold);
	tally->events += evd != NULL;
	tally->inside = false;
}

/* OFA's library crashes in this test and the next. */
TEST(cno, ia_is_closed_while_its_agent_is_blocked)
{
	static struct tally tally = { .hold = true };

	open_with_cno();
	CHECK_OK(dat_cno_modify_agent(cno, (DAT_OS_WAIT_PROXY_AGENT){ &tally, linger }));
	post_software_event(evds[0], 1);
	AWAIT(tally.inside);
	close_pair();
	release_agent(&tally);
	CHECK_EQ(tally.events, 1);
}

TEST(cno, agent_and_waiter_get_no_evd_when_the_ia_closes)
{
	static struct tally tally = { .hold = true };

	open_with_cno();
	CHECK_OK(dat_cno_modify_agent(cno, (DAT_OS_WAIT_PROXY_AGENT){ &tally, linger }));
	start_cno_waiter(&waiter, cno);
	close_side(&server);
	expect_woken_by(NULL);
	AWAIT(tally.inside);
	release_agent(&tally);
	CHECK_EQ(tally.events, 0);
}

static void close_server(void *done, DAT_EVD_HANDLE evd)
{
	(void)evd;
	CHECK_OK(dat_ia_close(server.ia, DAT_CLOSE_ABRUPT_FLAG));
	*(atomic_bool *)done = true;
}

TEST(cno, agent_may_close_its_ia_and_leaves_no_thread)
{
	static atomic_bool done;
	int threads;

	open_bare(&client);
	threads = count_threads();
	open_bare(&server);
	CHECK_OK(dat_cno_create(server.ia, (DAT_OS_WAIT_PROXY_AGENT){ &done, close_server }, &cno));
	attach_software_evds();
	post_software_event(evds[0], 1);
	AWAIT(done);
	server.ia = NULL;
	AWAIT(count_threads() == threads);
}

static void free_everything(void *argument, DAT_EVD_HANDLE evd)
{
	CHECK_OK(dat_evd_free(evd));
	CHECK_OK(dat_cno_free(cno));
	*(atomic_bool *)argument = true;
}

TEST(cno, agent_may_free_its_evd_and_cno)
{
	atomic_bool done = false;

	open_bare(&server);
	CHECK_OK(dat_cno_create(server.ia, (DAT_OS_WAIT_PROXY_AGENT){ &done, free_everything },
				&cno));
	CHECK_OK(dat_evd_create(server.ia, 8, cno, DAT_EVD_SOFTWARE_FLAG, &evds[0]));
	post_software_event(evds[0], 1);
	AWAIT(done);
	dismantle_side(&server);
}
