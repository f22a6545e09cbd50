/* Sends that arrive while an endpoint is being set up, as in MVAPICH2's on-demand connections. */
#include <stdlib.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

/* On RDMA the time counts from the send, and on tcp from the first receive. */
#define RDMA_HOLD_US 655000
#define TCP_HOLD_US  100000

enum {
	ROUNDS = 10
};

static int64_t sent_at, receive_posted_at;

static void accept_request(void *cr)
{
	accept_connection(cr, &client, &server);
}

static void post_first_receives(void *unused)
{
	(void)unused;
	receive_posted_at = now_us();
	for (uint64_t i = 0; i < 2; i++)
		post_recv(&server, 100 * i, 100, i);
}

static void run_on(bool second_thread, void (*body)(void *), void *argument)
{
	struct thread thread;

	if (second_thread) {
		start_thread(&thread, body, argument);
		join_thread(&thread);
	} else {
		body(argument);
	}
}

/* Leaves two sends on their way to two receives that came later. */
static void send_early(bool second_thread)
{
	struct side one = stranger_to(&client), other = stranger_to(&server);

	run_on(second_thread, accept_request, request_connection(&client, &server));
	fill(client.buffer.bytes, 200, 1);
	sent_at = now_us();
	post_send(&client, 0, 100, 0);
	post_send(&client, 100, 100, 1);
	/* A second pair's round trip goes by the same device, and so comes after the first refusal.
	 */
	connect_sides(&one, &other);
	check_connected(&one, &other);
	run_on(second_thread, post_first_receives, NULL);
}

static bool receive_and_see_if_held(void)
{
	int64_t now;

	expect_receive(&server, 0, 100);
	now = now_us();
	expect_receive(&server, 1, 100);
	check_filled(server.buffer.bytes, 200, 1);
	expect_request(&client, 0, 100);
	expect_request(&client, 1, 100);
	/* The kernel may time the pause by its ticks. */
	return on_tcp(&client) ? now - receive_posted_at >= TCP_HOLD_US
			       : now - sent_at >= RDMA_HOLD_US - 20000;
}

static void open_for_early_sends(void)
{
	open_pair();
	need_waiting_sends();
}

/* A busy machine can delay any one round, but a hold would delay them all. */
static void check_never_held(bool second_thread)
{
	open_for_early_sends();
	for (int round = 1;; round++) {
		send_early(second_thread);
		if (!receive_and_see_if_held())
			break;
		CHECK_AT_MOST(round, ROUNDS);
		client = stranger_to(&client);
		server = stranger_to(&server);
	}
}

TEST(early_send, is_kept_back_while_a_second_thread_sets_up)
{
	bool late = true;

	open_for_early_sends();
	send_early(true);
	CHECK(receive_and_see_if_held());
	/* The connection is running now, and a late receive costs no more than ever. */
	for (int round = 0; late; round++) {
		CHECK_AT_MOST(round, ROUNDS);
		sent_at = now_us();
		post_send(&client, 0, 100, 0);
		post_send(&client, 100, 100, 1);
		stay_quiet();
		run_on(true, post_first_receives, NULL);
		late = receive_and_see_if_held();
	}
}

TEST(early_send, is_kept_back_on_tcp_though_it_finds_a_receive)
{
	open_connected();
	if (!on_tcp(&client))
		exclude("a device places a send that finds a receive");
	run_on(true, post_first_receives, NULL);
	fill(client.buffer.bytes, 200, 1);
	post_send(&client, 0, 100, 0);
	post_send(&client, 100, 100, 1);
	CHECK(receive_and_see_if_held());
}

TEST(early_send, is_not_kept_from_the_main_thread)
{
	check_never_held(false);
}

TEST(early_send, setting_turns_the_hold_off)
{
	setenv("DAPL_HOLD_EARLY_SENDS", "0", 1);
	check_never_held(true);
}

TEST(early_send, request_ends_the_hold_on_tcp)
{
	open_for_early_sends();
	if (!on_tcp(&client))
		exclude("a device cannot call back a sender that it has told to pause");
	send_early(true);
	post_recv(&client, 1000, 8, 2);
	post_send(&server, 1000, 8, 2);
	expect_queued(server.recv_evd, DAT_DTO_COMPLETION_EVENT);
}

TEST(early_send, endpoint_can_be_freed_during_the_hold)
{
	open_for_early_sends();
	send_early(true);
	replace_ep(&server, NULL);
	expect_connection_end(&client);
	usleep(TCP_HOLD_US);
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_UNCONNECTED);
}
