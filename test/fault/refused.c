/* A call that the device or the system refuses leaves no trace. */
#include <string.h>

#include "test/fault/interposer/rdma.h"

#include "test/fixture/fixture.h"

/* Runs @action once to learn where it calls @function, and plans the failure of the next such call.
 */
static void plan_failure_of(const char *function, void (*action)(void))
{
	static struct call_log log;

	log_calls(&log);
	expose_calls(true);
	action();
	expose_calls(false);
	for (int i = 0; i < log.count; i++) {
		if (strstr(log.sites[i].function, function)) {
			plan_fault(&log.sites[i], 1);
			return;
		}
	}
	fail("%s was not called", function);
}

static void write_once(void)
{
	post_write(&client, &server.buffer, 0, 8, 1);
	expect_request(&client, 1, 8);
}

TEST(refused, a_post_leaves_earlier_suppressed_ones_to_succeed)
{
	lengthen_timeouts();
	open_connected();
	plan_failure_of("post_send", write_once);
	CHECK_OK(try_write(&client, &server.buffer, 0, 8, 2, DAT_COMPLETION_SUPPRESS_FLAG));
	expose_calls(true);
	CHECK_ERROR(try_write(&client, &server.buffer, 0, 8, 3, 0), DAT_INSUFFICIENT_RESOURCES);
	expose_calls(false);
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	expect_empty(client.request_evd);
}

static DAT_RETURN try_bind(DAT_RMR_HANDLE rmr, size_t length, DAT_RMR_CONTEXT *key)
{
	return dat_rmr_bind(rmr, server.buffer.lmr, LOCAL(server.buffer, 0, length),
			    DAT_MEM_PRIV_REMOTE_WRITE_FLAG, DAT_VA_TYPE_VA, server.ep,
			    COOKIE(length), 0, key);
}

static DAT_DTO_COMPLETION_STATUS next_bind_status(void)
{
	return expect_event(server.request_evd, DAT_RMR_BIND_COMPLETION_EVENT)
		.event_data.rmr_completion_event_data.status;
}

static DAT_RMR_HANDLE open_with_window(struct buffer *window)
{
	DAT_RMR_HANDLE rmr;

	open_connected();
	*window = server.buffer;
	CHECK_OK(dat_rmr_create_for_ep(server.pz, &rmr));
	CHECK_OK(try_bind(rmr, 100, &window->remote_key));
	CHECK_EQ(next_bind_status(), DAT_DTO_SUCCESS);
	return rmr;
}

TEST(refused, a_rebind_leaves_the_window_bound)
{
	struct buffer window;
	DAT_RMR_HANDLE rmr = open_with_window(&window);
	DAT_RMR_PARAM param;

	quirks.binds_are_refused = true;
	for (int i = 0; i < 20; i++)
		CHECK_ERROR(try_bind(rmr, 200, NULL), DAT_INSUFFICIENT_RESOURCES);
	quirks.binds_are_refused = false;
	CHECK_OK(dat_rmr_query(rmr, DAT_RMR_FIELD_ALL, &param));
	CHECK_EQ(param.rmr_context, window.remote_key);
	CHECK_EQ(param.lmr_triplet.segment_length, 100);
	post_write(&client, &window, 0, 100, 1);
	expect_request(&client, 1, 100);
	CHECK_OK(try_bind(rmr, 200, &window.remote_key));
	CHECK_EQ(next_bind_status(), DAT_DTO_SUCCESS);
	post_write(&client, &window, 0, 200, 2);
	expect_request(&client, 2, 200);
}

TEST(refused, half_a_rebind_fails_as_an_operation)
{
	struct buffer window;
	DAT_RMR_HANDLE rmr = open_with_window(&window);

	quirks.lists_are_cut = true;
	CHECK_OK(try_bind(rmr, 200, NULL));
	CHECK_EQ(next_bind_status(), DAT_DTO_ERR_FLUSHED);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	CHECK_OK(dat_lmr_free(server.buffer.lmr));
}

static void use_datagram_eps(void)
{
	DAT_EP_ATTR attr = query_ep(client.ep).ep_attr;

	attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	client.ep = new_ep(&client, &attr);
	server.ep = new_ep(&server, &attr);
}

static DAT_CR_HANDLE datagram_request;

static DAT_RETURN try_lookup(void)
{
	return try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL);
}

static void look_up(void)
{
	CHECK_OK(try_lookup());
	datagram_request = expect_event(server.cr_evd, DAT_IB_UD_CONNECTION_REQUEST_EVENT)
				   .event_data.cr_arrival_event_data.cr_handle;
}

static DAT_IB_ADDR_HANDLE addresses[2]; /* of the server and of the client */

static void answer(void)
{
	CHECK_OK(dat_cr_accept(datagram_request, server.ep, 0, NULL));
	addresses[0] = expect_extension(client.connect_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED,
					DAT_IB_UD_REMOTE_AH, NULL)
			       .remote_ah;
	addresses[1] = expect_extension(server.connect_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED,
					DAT_IB_UD_PASSIVE_REMOTE_AH, NULL)
			       .remote_ah;
}

/* Its QP had its receives, and so must have gone. */
static void check_unopened(const struct side *side, int queue_pairs_before)
{
	CHECK_EQ(ep_state(side->ep), DAT_EP_STATE_UNCONNECTED);
	CHECK_EQ(count_held(HELD_QP), queue_pairs_before - 1);
	expect_quiet(side->recv_evd);
	expect_empty(side->connect_evd);
}

/* Into the receive that was posted before the refusal. */
static void check_datagram_arrives(const struct side *from, const struct side *to)
{
	DAT_EVENT event;

	fill(from->buffer.bytes, 100, 1);
	CHECK_OK(dat_ib_post_send_ud(from->ep, 1, LOCAL(from->buffer, 0, 100),
				     &addresses[to == &client], COOKIE(1), 0));
	expect_extension(to->recv_evd, DAT_IB_DTO_EVENT, DAT_IB_UD_RECV, &event);
	CHECK_EQ(event.event_data.dto_completion_event_data.user_cookie.as_64, 7);
	check_filled(to->buffer.bytes + KIB + 40, 100, 1);
}

static void open_for_datagrams(void)
{
	open_pair();
	start_listening(&server);
	use_datagram_eps();
}

TEST(refused, a_first_datagram_connect_leaves_the_endpoint_unconnected)
{
	int queue_pairs;

	open_for_datagrams();
	plan_failure_of("rdma_create_id", look_up);
	use_datagram_eps();
	post_recv(&client, KIB, 140, 7);
	queue_pairs = count_held(HELD_QP);
	expose_calls(true);
	CHECK_ERROR(try_lookup(), DAT_INSUFFICIENT_RESOURCES);
	expose_calls(false);
	check_unopened(&client, queue_pairs);
	look_up();
	answer();
	check_datagram_arrives(&server, &client);
}

TEST(refused, a_first_datagram_accept_leaves_the_endpoint_unconnected)
{
	int queue_pairs;

	open_for_datagrams();
	look_up();
	plan_failure_of("rdma_accept", answer);
	use_datagram_eps();
	post_recv(&server, KIB, 140, 7);
	look_up();
	queue_pairs = count_held(HELD_QP);
	expose_calls(true);
	CHECK_ERROR(dat_cr_accept(datagram_request, server.ep, 0, NULL),
		    DAT_INSUFFICIENT_RESOURCES);
	expose_calls(false);
	check_unopened(&server, queue_pairs);
	answer();
	check_datagram_arrives(&client, &server);
}
