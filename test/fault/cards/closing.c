/* Closing a connection on an iWARP card, which has TCP's close to wait for. */
#include "test/fault/cards/cards.h"

static void a_close_with_nothing_under_way_is_no_reset(void)
{
	open_pair();
	for (int graceful = 0; graceful < 2; graceful++) {
		connect_sides(&client, &server);
		post_recv(&server, 0, 8, 1);
		CHECK_OK(try_send(&client, 0, 8, 2, DAT_COMPLETION_SUPPRESS_FLAG));
		expect_receive(&server, 1, 8);
		await_placement();
		disconnect_sides(&client, &server,
				 graceful ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG);
		AWAIT(!model.qps);
		CHECK_EQ(model.tcp_resets, 0);
		CHECK_OK(dat_ep_reset(client.ep));
		CHECK_OK(dat_ep_reset(server.ep));
	}
}

ON_CARD(irdma, a_close_with_nothing_under_way_is_no_reset)
ON_CARD(i40iw, a_close_with_nothing_under_way_is_no_reset)
ON_CARD(cxgb4, a_close_with_nothing_under_way_is_no_reset)

static void a_dead_peer_holds_up_no_caller(void)
{
	struct side active[3], passive[3];

	open_pair();
	start_listening(&server);
	for (int i = 0; i < COUNT_OF(active); i++) {
		active[i] = sibling(&client);
		passive[i] = sibling(&server);
		connect_sides(&active[i], &passive[i]);
	}
	post_recv(&active[0], 0, 8, 1);
	model.peer_is_silent = true;

	CHECK_OK(dat_ep_disconnect(active[0].ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_connection(&active[0], DAT_CONNECTION_EVENT_DISCONNECTED);
	CHECK_OK(dat_ep_disconnect(active[1].ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection(&active[1], DAT_CONNECTION_EVENT_DISCONNECTED);
	CHECK_OK(dat_ep_free(active[2].ep));
	close_pair();
	AWAIT(model.threads_awaiting_close >= COUNT_OF(active));

	model.peer_is_silent = false;
	AWAIT(!model.qps);
}

ON_CARD(cxgb4, a_dead_peer_holds_up_no_caller)
ON_CARD(irdma, a_dead_peer_holds_up_no_caller)

TEST(cxgb4, an_abrupt_close_cuts_off_requests_that_are_under_way)
{
	use_card("cxgb4");
	open_connected();
	model.peer_is_silent = true;
	post_write(&client, &server.buffer, 0, 8, 1);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	CHECK_EQ(model.tcp_resets, 1);
	expect_status(client.request_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	AWAIT(!model.qps);
}

TEST(cxgb4, a_late_completion_of_a_closing_qp_is_not_taken_for_the_next_one_s)
{
	struct side old_peer;

	use_card("cxgb4");
	open_connected();
	post_recv(&client, 0, 8, 1);
	model.peer_is_silent = true;
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	model.peer_is_silent = false;
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);

	old_peer = server;
	server.ep = new_ep(&server, NULL);
	CHECK_OK(dat_ep_reset(client.ep));
	connect_sides(&client, &server);
	post_recv(&client, KIB, 100, 2);
	post_send(&old_peer, 0, 8, 3);
	expect_request(&old_peer, 3, 8);
	expect_quiet(client.recv_evd);
	post_send(&server, 0, 100, 4);
	expect_receive(&client, 2, 100);
}
