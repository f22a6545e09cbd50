/*
 * A peer is killed or stopped at each stage. The survivor is the server, whichever side connects.
 *
 * A stopped process still has its kernel and any RDMA device to answer for it. On ucm no kernel
 * speaks for a dead one, so only a timer or a probe finds that out.
 */
#include <signal.h>
#include <stdlib.h>

#include "test/stress/stream.h"

enum {
	SOME_MESSAGES = 6,
	/* For a timeout that runs while live peers shake hands, which must never miss it. */
	PATIENCE = 3000000,
	UCM_PATIENCE = 800000 << 3, /* with DAPL_UCM_RETRY=4 */
};

static struct process victim;
static struct side remote; /* the victim's side, as far as it can be seen from here */
static struct tally requests, receives;
static int64_t since; /* when the time allowed for the end began */

/* The victim's parts. It does each only when it is told to, and then waits for its fate. */
enum part {
	TAKE_REQUEST,
	ACCEPT,
	CONNECT,
	RECEIVE_STREAM,
	SEND_STREAM,
};

static void obey(struct process survivor)
{
	DAT_CR_HANDLE cr = NULL;
	enum part part;

	open_for_stream(&client);
	start_listening(&client);
	tell(survivor, &client, sizeof(client));
	hear(survivor, &remote, sizeof(remote));
	for (;; meet(survivor)) {
		hear(survivor, &part, sizeof(part));
		if (part == TAKE_REQUEST) {
			cr = expect_cr(&client);
		} else if (part == ACCEPT) {
			CHECK_OK(dat_cr_accept(cr, client.ep, 0, NULL));
			expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
		} else if (part == CONNECT) {
			CHECK_OK(try_connect(&client, &remote, DAT_TIMEOUT_INFINITE, 0, NULL));
		} else if (part == RECEIVE_STREAM) {
			stream_in(&client, &receives, UINT64_MAX);
		} else {
			stream_out(&client, &requests, UINT64_MAX);
		}
	}
}

static void order(enum part part)
{
	tell(victim, &part, sizeof(part));
	if (part < RECEIVE_STREAM)
		meet(victim);
}

static void kill_victim(void)
{
	kill_process(victim);
	since = now_us();
}

static void stop_victim(void)
{
	freeze_process(victim);
	since = now_us();
}

static void begin(void)
{
	shorten_timeouts();
	setenv("DAPL_UCM_RETRY", "4", true);
	victim = start_process(obey);
	open_for_stream(&server);
	start_listening(&server);
	hear(victim, &remote, sizeof(remote));
	tell(victim, &server, sizeof(server));
	connect_bystander();
}

static void ask(DAT_TIMEOUT timeout)
{
	top_up_receives(&server, &receives);
	CHECK_OK(try_connect(&server, &remote, timeout, 0, NULL));
}

static DAT_CR_HANDLE be_asked(void)
{
	begin();
	top_up_receives(&server, &receives);
	order(CONNECT);
	return expect_cr(&server);
}

static void begin_connected(void)
{
	begin();
	CHECK_OK(try_connect(&server, &remote, DAT_TIMEOUT_INFINITE, 0, NULL));
	order(TAKE_REQUEST);
	order(ACCEPT);
	expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
}

static DAT_EVENT_NUMBER end_within(int64_t limit)
{
	DAT_EVENT_NUMBER number = await_end(&server, since + limit);

	check_within(since, limit);
	take_remaining(server.request_evd, &requests);
	take_remaining(server.recv_evd, &receives);
	return number;
}

/* With requests on their way to a dead QP, the device may give up before the kernel tells. */
static void expect_death_noticed(void)
{
	DAT_EVENT_NUMBER number = end_within(on_ucm(&server) ? silence_limit(&server) : 0);

	if (on_tcp(&server) || number != DAT_CONNECTION_EVENT_BROKEN)
		CHECK_EQ(number, DAT_CONNECTION_EVENT_DISCONNECTED);
}

static void expect_request_failed(void)
{
	if (on_ucm(&server))
		CHECK_EQ(end_within(UCM_PATIENCE), DAT_CONNECTION_EVENT_UNREACHABLE);
	else
		CHECK_EQ(end_within(0), DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

static void expect_accept_failed(void)
{
	CHECK_EQ(end_within(on_ucm(&server) ? UCM_PATIENCE : 0),
		 DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
}

TEST(killed, before_our_request)
{
	begin();
	kill_victim();
	ask(DAT_TIMEOUT_INFINITE);
	expect_request_failed();
}

TEST(killed, holding_our_request)
{
	begin();
	ask(DAT_TIMEOUT_INFINITE);
	order(TAKE_REQUEST);
	kill_victim();
	expect_request_failed();
}

TEST(killed, before_our_accept)
{
	DAT_CR_HANDLE cr = be_asked();

	kill_victim();
	CHECK_OK(dat_cr_accept(cr, server.ep, 0, NULL));
	expect_accept_failed();
}

TEST(killed, after_our_accept)
{
	DAT_CR_HANDLE cr = be_asked();

	stop_victim();
	CHECK_OK(dat_cr_accept(cr, server.ep, 0, NULL));
	expect_no_event_for(&server, 0);
	kill_victim();
	expect_accept_failed();
}

TEST(killed, idle)
{
	begin_connected();
	top_up_receives(&server, &receives);
	kill_victim();
	expect_death_noticed();
	CHECK_EQ(receives.succeeded, 0);
}

TEST(killed, receiving)
{
	begin_connected();
	order(RECEIVE_STREAM);
	stream_out(&server, &requests, SOME_MESSAGES);
	CHECK_EQ(requests.succeeded, SOME_MESSAGES);
	kill_victim();
	expect_death_noticed();
}

TEST(killed, sending)
{
	begin_connected();
	order(SEND_STREAM);
	stream_in(&server, &receives, SOME_MESSAGES);
	CHECK_EQ(receives.succeeded, SOME_MESSAGES);
	kill_victim();
	stream_in(&server, &receives, UINT64_MAX);
	expect_death_noticed();
}

static void post_rdma(void)
{
	fill(server.buffer.bytes, STREAM_MESSAGE, 1);
	post_write(&server, &remote.buffer, 0, STREAM_MESSAGE, requests.posted++);
	post_read(&server, &remote.buffer, STREAM_MESSAGE, STREAM_MESSAGE, requests.posted++);
}

TEST(killed, during_rdma)
{
	begin_connected();
	stop_victim();
	for (int i = 0; i < 4; i++)
		post_rdma();
	kill_victim();
	expect_death_noticed();
}

TEST(killed, with_no_receive_for_our_sends)
{
	begin_connected();
	top_up_sends(&server, &requests);
	expect_no_event_for(&server, 0);
	kill_victim();
	expect_death_noticed();
	CHECK_EQ(requests.succeeded, 0);
}

TEST(killed, during_our_graceful_disconnect)
{
	begin_connected();
	top_up_sends(&server, &requests);
	CHECK_OK(dat_ep_disconnect(server.ep, DAT_CLOSE_GRACEFUL_FLAG));
	kill_victim();
	expect_death_noticed();
	CHECK_EQ(requests.succeeded, 0);
}

static void expect_timeout(int64_t timeout, DAT_EVENT_NUMBER number)
{
	CHECK_EQ(end_within(timeout), number);
	CHECK_AT_LEAST(now_us() - since, timeout);
	kill_victim();
}

TEST(stopped, before_our_request)
{
	begin();
	stop_victim();
	ask(HANDSHAKE_TIMEOUT);
	expect_timeout(HANDSHAKE_TIMEOUT, DAT_CONNECTION_EVENT_TIMED_OUT);
}

TEST(stopped, holding_our_request)
{
	begin();
	since = now_us();
	ask(PATIENCE);
	order(TAKE_REQUEST);
	freeze_process(victim);
	expect_timeout(PATIENCE, DAT_CONNECTION_EVENT_TIMED_OUT);
}

TEST(stopped, before_our_accept)
{
	DAT_CR_HANDLE cr;

	set_milliseconds("DAPL_ACCEPT_TIMEOUT_MS", PATIENCE);
	cr = be_asked();
	stop_victim();
	CHECK_OK(dat_cr_accept(cr, server.ep, 0, NULL));
	expect_timeout(PATIENCE, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
}

TEST(stopped, during_our_graceful_disconnect)
{
	begin_connected();
	stop_victim();
	top_up_sends(&server, &requests);
	since = now_us();
	CHECK_OK(dat_ep_disconnect(server.ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_timeout(HANDSHAKE_TIMEOUT, DAT_CONNECTION_EVENT_DISCONNECTED);
}

static void outwait_and_resume(void)
{
	expect_no_event_for(&server, silence_limit(&server) * 5 / 4);
	CHECK_EQ(kill(victim.pid, SIGCONT), 0);
}

TEST(stopped, idle_and_then_goes_on)
{
	begin_connected();
	stop_victim();
	outwait_and_resume();
	order(RECEIVE_STREAM);
	stream_out(&server, &requests, SOME_MESSAGES);
	CHECK_EQ(requests.succeeded, SOME_MESSAGES);
	kill_victim();
}

TEST(stopped, sending_and_then_goes_on)
{
	begin_connected();
	order(SEND_STREAM);
	stream_in(&server, &receives, SOME_MESSAGES);
	stop_victim();
	outwait_and_resume();
	stream_in(&server, &receives, 4UL * SOME_MESSAGES);
	CHECK_EQ(receives.succeeded, 4 * SOME_MESSAGES);
	kill_victim();
}

TEST(stopped, receiving_and_then_goes_on)
{
	begin_connected();
	order(RECEIVE_STREAM);
	stream_out(&server, &requests, SOME_MESSAGES);
	stop_victim();
	top_up_sends(&server, &requests);
	outwait_and_resume();
	stream_out(&server, &requests, 4UL * SOME_MESSAGES);
	CHECK_EQ(requests.succeeded, 4 * SOME_MESSAGES);
	kill_victim();
}

/* On tcp this shuts its window, which TCP then probes more rarely than the timeout. */
TEST(stopped, before_rdma_and_then_goes_on)
{
	begin_connected();
	stop_victim();
	post_rdma();
	while (on_tcp(&server) && requests.posted < 16)
		post_write(&server, &remote.buffer, 0, STREAM_BUFFER, requests.posted++);
	if (on_tcp(&server))
		expect_no_event_for(&server, 2 * silence_limit(&server));
	outwait_and_resume();
	while (requests.completed < requests.posted)
		CHECK(take_completion(server.request_evd, &requests));
	kill_victim();
}
