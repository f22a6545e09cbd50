/* Ending a connection, and what becomes of the work that was posted. */
#include <stdlib.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

static void expect_flushed(DAT_EVD_HANDLE evd, int count)
{
	for (int n = 0; n < count; n++) {
		DAT_DTO_COMPLETION_EVENT_DATA dto = expect_queued(evd, DAT_DTO_COMPLETION_EVENT)
							    .event_data.dto_completion_event_data;

		CHECK_EQ(dto.user_cookie.as_64, n);
		CHECK_EQ(dto.status, DAT_DTO_ERR_FLUSHED);
	}
	expect_empty(evd);
}

static void flushes_both_ends(struct side *first, struct side *second, DAT_CLOSE_FLAGS flags)
{
	open_connected();
	for (int n = 0; n < 16; n++) {
		post_recv(first, 0, 8, n);
		post_recv(second, 0, 8, n);
	}
	disconnect_sides(first, second, flags);
	expect_flushed(first->recv_evd, 16);
	expect_flushed(second->recv_evd, 16);
	CHECK_EQ(ep_state(first->ep), DAT_EP_STATE_DISCONNECTED);
	CHECK_EQ(ep_state(second->ep), DAT_EP_STATE_DISCONNECTED);
	expect_empty(first->async_evd);
	expect_empty(second->async_evd);
}

TEST(disconnect, abrupt_by_the_client_flushes_both_ends)
{
	flushes_both_ends(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
}

TEST(disconnect, graceful_by_the_server_flushes_both_ends)
{
	flushes_both_ends(&server, &client, DAT_CLOSE_GRACEFUL_FLAG);
}

TEST(disconnect, again_succeeds_with_no_second_event)
{
	open_connected();
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	CHECK_OK(dat_ep_disconnect(server.ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_quiet(client.connect_evd);
	expect_empty(server.connect_evd);
}

TEST(disconnect, crossed_gives_one_event_each)
{
	open_pair();
	for (int i = 0; i < 8; i++) {
		connect_sides(&client, &server);
		CHECK_OK(dat_ep_disconnect(server.ep, i & 1));
		disconnect_sides(&client, &server, i >> 1 & 1);
		CHECK_OK(dat_ep_reset(client.ep));
		CHECK_OK(dat_ep_reset(server.ep));
	}
	expect_quiet(client.connect_evd);
	expect_empty(server.connect_evd);
}

TEST(disconnect, refuses_an_unconnected_endpoint_and_bad_flags)
{
	open_pair();
	CHECK_SUBTYPE(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_EP_UNCONNECTED);
	connect_sides(&client, &server);
	CHECK_BAD_ARG(dat_ep_disconnect(client.ep, 7), 2);
	check_connected(&client, &server);
}

TEST(disconnect, straight_after_the_accept)
{
	DAT_EVENT event;

	open_pair();
	CHECK_OK(dat_cr_accept(request_connection(&client, &server), server.ep, 0, NULL));
	CHECK_OK(dat_ep_disconnect(server.ep, DAT_CLOSE_ABRUPT_FLAG));
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_DISCONNECTED);
	event = next_event(server.connect_evd);
	if (event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED)
		event = next_event(server.connect_evd);
	CHECK_EQ(event.event_number, DAT_CONNECTION_EVENT_DISCONNECTED);
	AWAIT(ep_state(client.ep) == DAT_EP_STATE_DISCONNECTED);
}

static void graceful_delivers(unsigned flags)
{
	const size_t size = 64 * KIB;

	open_connected();
	replace_buffer(&client, 16 * size, DAT_MEM_PRIV_ALL_FLAG);
	replace_buffer(&server, 16 * size, DAT_MEM_PRIV_ALL_FLAG);
	fill(client.buffer.bytes, 16 * size, 1);
	for (int n = 0; n < 16; n++)
		post_recv(&server, n * size, size, n);
	for (int n = 0; n < 15; n++)
		CHECK_OK(try_send(&client, n * size, size, n, flags));
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	for (int n = 0; n < 15; n++) {
		if (!flags)
			expect_request(&client, n, size);
		expect_receive(&server, n, size);
	}
	expect_status(server.recv_evd, 15, DAT_DTO_ERR_FLUSHED);
	expect_empty(client.request_evd);
	check_filled(server.buffer.bytes, 15 * size, 1);
}

TEST(disconnect, graceful_delivers_queued_sends)
{
	graceful_delivers(DAT_COMPLETION_DEFAULT_FLAG);
}

TEST(disconnect, graceful_delivers_suppressed_sends)
{
	graceful_delivers(DAT_COMPLETION_SUPPRESS_FLAG);
}

/* With a send that cannot complete, since the server has posted no receive. Returns the time. */
static int64_t start_graceful_disconnect(void)
{
	int64_t began;

	open_connected();
	need_waiting_sends();
	post_send(&client, 0, 8, 0);
	began = now_us();
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));
	return began;
}

TEST(disconnect, graceful_waits_in_the_background)
{
	lengthen_timeouts();
	start_graceful_disconnect();
	expect_quiet(client.connect_evd);
	CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_DISCONNECT_PENDING);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));
	CHECK_ERROR(try_send(&client, 0, 8, 1, 0), DAT_INVALID_STATE);
	CHECK_ERROR(dat_ep_reset(client.ep), DAT_INVALID_STATE);
	post_recv(&server, 0, 8, 2);
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_receive(&server, 2, 8);
	expect_request(&client, 0, 8);
}

TEST(disconnect, abrupt_cuts_a_graceful_one_short)
{
	lengthen_timeouts();
	start_graceful_disconnect();
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	expect_flushed(client.request_evd, 1);
	expect_quiet(client.connect_evd);
}

TEST(disconnect, graceful_gives_up_in_the_set_time)
{
	int64_t began;

	lengthen_timeouts();
	setenv("DAPL_DISCONNECT_TIMEOUT_MS", "50", 1);
	began = start_graceful_disconnect();
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	check_timed_out(began, 50000);
	expect_flushed(client.request_evd, 1);
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
}

/* The peer takes three times the timeout over them all, and a tenth of it for each. */
static void graceful_follows_progress(unsigned flags)
{
	enum {
		SENDS = 30
	};

	lengthen_timeouts();
	setenv("DAPL_DISCONNECT_TIMEOUT_MS", "600", 1);
	open_pair();
	need_waiting_sends();
	deepen_ep(&client, SIDE_EVD_LENGTH);
	connect_sides(&client, &server);
	for (int n = 0; n < SENDS; n++)
		CHECK_OK(try_send(&client, 0, 8, n, flags));
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));
	for (int n = 0; n < SENDS; n++) {
		usleep(60000);
		post_recv(&server, 0, 8, n);
		expect_receive(&server, n, 8);
	}
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	for (int n = 0; n < SENDS && !flags; n++)
		expect_request(&client, n, 8);
	expect_empty(client.request_evd);
}

TEST(disconnect, graceful_lasts_while_the_peer_takes_sends)
{
	graceful_follows_progress(DAT_COMPLETION_DEFAULT_FLAG);
}

TEST(disconnect, graceful_lasts_while_the_peer_takes_suppressed_sends)
{
	graceful_follows_progress(DAT_COMPLETION_SUPPRESS_FLAG);
}

TEST(disconnect, later_posts_are_flushed_at_once)
{
	open_connected();
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	post_recv(&client, 0, 8, 0);
	post_send(&client, 0, 8, 0);
	post_write(&client, &server.buffer, 0, 8, 1);
	post_read(&client, &server.buffer, 0, 8, 2);
	CHECK_OK(try_send(&client, 0, 8, 3, DAT_COMPLETION_SUPPRESS_FLAG));
	expect_flushed(client.recv_evd, 1);
	expect_flushed(client.request_evd, 4);
}

TEST(disconnect, free_does_it_and_withdraws_the_endpoint_s_events)
{
	open_pair();
	post_recv(&client, 0, 8, 0);
	CHECK_OK(dat_cr_accept(request_connection(&client, &server), server.ep, 0, NULL));
	expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
	AWAIT(count_events(client.connect_evd) == 1);
	CHECK_OK(dat_ep_free(client.ep));
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_empty(client.connect_evd);
	expect_flushed(client.recv_evd, 1);
	client.ep = NULL;
	dismantle_side(&client);
}

TEST(disconnect, completion_outlives_its_endpoint)
{
	open_connected();
	post_recv(&server, 0, 8, 1);
	post_send(&client, 0, 8, 2);
	AWAIT(count_events(server.recv_evd) == 1);
	CHECK_OK(dat_ep_free(server.ep));
	for (int i = 0; i < 200; i++)
		CHECK_OK(dat_ep_free(new_ep(&server, NULL)));
	expect_receive(&server, 1, 8);
}

TEST(disconnect, reset_makes_the_endpoint_new)
{
	open_pair();
	CHECK_OK(dat_ep_reset(client.ep));
	for (int i = 0; i < 4; i++) {
		struct side *active = i % 2 ? &server : &client,
			    *passive = i % 2 ? &client : &server;

		connect_sides(active, passive);
		check_connected(active, passive);
		post_recv(&client, 0, 8, 0);
		disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
		CHECK_OK(dat_ep_reset(client.ep));
		CHECK_OK(dat_ep_reset(server.ep));
		CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_UNCONNECTED);
		expect_flushed(client.recv_evd, 1);
	}
}

TEST(disconnect, killed_peer_is_disconnected)
{
	struct process peer = start_process(idle_server);

	lengthen_timeouts();
	open_side(&client);
	if (on_ucm(&client))
		exclude("on ucm a probe finds a killed peer, as the stress tests show");
	connect_to_process(peer);
	post_recv(&client, 0, 8, 0);
	kill_process(peer);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_flushed(client.recv_evd, 1);
}

TEST(disconnect, abrupt_does_not_wait_for_a_frozen_peer)
{
	struct process peer = start_process(idle_server);

	lengthen_timeouts();
	open_side(&client);
	connect_to_process(peer);
	freeze_process(peer);
	post_recv(&client, 0, 8, 0);
	if (!on_fabric("iWARP"))
		post_send(&client, 0, 8, 0);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_queued(client.connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_flushed(client.recv_evd, 1);
	expect_flushed(client.request_evd, !on_fabric("iWARP"));
	expect_quiet(client.connect_evd);
	dismantle_side(&client);
	kill_process(peer);
}
