/* Shared receive queues and watermarks. The server's endpoint takes its receives from the SRQ. */
#include "test/conformance/conformance.h"

#define WATERMARK_EVENT DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR

static DAT_SRQ_HANDLE srq;

static DAT_RETURN try_shared_recv(uint64_t cookie)
{
	return dat_srq_post_recv(srq, 1, LOCAL(server.buffer, cookie * 100, 100), COOKIE(cookie));
}

static void open_with_srq(int depth, int posted)
{
	open_pair();
	srq = new_srq(&server, depth);
	use_srq(&server, srq);
	for (int n = 0; n < posted; n++)
		CHECK_OK(try_shared_recv(n));
	connect_sides(&client, &server);
}

static DAT_SRQ_PARAM query_srq(void)
{
	DAT_SRQ_PARAM param;

	CHECK_OK(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
	return param;
}

static DAT_COUNT buffers_held(DAT_EP_HANDLE ep)
{
	DAT_COUNT allocated, span;

	CHECK_OK(dat_ep_recv_query(ep, &allocated, &span));
	return allocated;
}

static void send_messages(int count)
{
	for (int n = 0; n < count; n++) {
		post_send(&client, 0, 8, n);
		expect_request(&client, n, 8);
	}
}

static void expect_ep_broken(DAT_EP_HANDLE ep)
{
	CHECK_EQ(expect_event(server.async_evd, DAT_ASYNC_ERROR_EP_BROKEN)
			 .event_data.asynch_error_event_data.dat_handle,
		 ep);
}

TEST(srq, query_counts_the_available_and_the_outstanding)
{
	DAT_SRQ_PARAM param;

	open_with_srq(8, 5);
	send_messages(2);
	expect_receive(&server, 0, 8);
	AWAIT(query_srq().available_dto_count == 3);
	param = query_srq();
	CHECK_EQ(param.outstanding_dto_count, 4);
	CHECK_EQ(param.ia_handle, server.ia);
	CHECK_EQ(param.pz_handle, server.pz);
	CHECK_EQ(param.srq_state, DAT_SRQ_STATE_OPERATIONAL);
	CHECK_EQ(param.max_recv_dtos, 8);
	CHECK_EQ(param.max_recv_iov, 2);
	CHECK_EQ(param.low_watermark, DAT_SRQ_LW_DEFAULT);
	CHECK_EQ(query_ep(server.ep).srq_handle, srq);
}

TEST(srq, create_refuses_bad_attributes)
{
	DAT_SRQ_HANDLE made = NULL;

	open_side(&server);
	DAT_SRQ_ATTR bad[] = {
		{ 0, 1, 0 },
		{ -1, 1, 0 },
		{ server.limits.max_recv_per_srq + 1, 1, 0 },
		{ 4, 0, 0 },
		{ 4, beyond(&server, server.limits.max_iov_segments_per_dto), 0 },
		{ 4, 1, 5 },
	};

	if (!server.limits.max_srqs) {
		CHECK_ERROR(dat_srq_create(server.ia, server.pz, &(DAT_SRQ_ATTR){ 4, 1, 0 }, &made),
			    DAT_MODEL_NOT_SUPPORTED);
		exclude("the adapter lacks SRQs");
	}
	for (int i = 0; i < COUNT_OF(bad); i++)
		CHECK_BAD_ARG(dat_srq_create(server.ia, server.pz, &bad[i], &made), 3);
	CHECK_BAD_ARG(dat_srq_create(server.ia, server.pz, NULL, &made), 3);
	CHECK_EQ(made, NULL);
	dismantle_side(&server);
}

TEST(srq, completion_names_the_endpoint_that_took_it)
{
	struct side active[2], passive[2];

	open_with_srq(8, 8);
	active[0] = client;
	passive[0] = server;
	active[1] = sibling(&client);
	passive[1] = sibling(&server);
	passive[1].recv_evd = new_evd(&server, 8, DAT_EVD_DTO_FLAG);
	use_srq(&passive[1], srq);
	connect_sides(&active[1], &passive[1]);
	for (int n = 0; n < 8; n++) {
		fill(client.buffer.bytes, 50, n);
		post_send(&active[n % 2], 0, 50, n);
		expect_request(&active[n % 2], n, 50);
		CHECK_EQ(expect_receive(&passive[n % 2], n, 50).operation, DAT_DTO_RECEIVE);
		check_filled(server.buffer.bytes + n * 100, 50, n);
	}
}

TEST(srq, post_checks_its_arguments_and_depth)
{
	struct buffer unwritable;
	DAT_LMR_TRIPLET three[3] = { 0 };

	open_with_srq(4, 3);
	unwritable = new_buffer(&server, 8, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	CHECK_BAD_ARG(dat_srq_post_recv(srq, 3, three, COOKIE(0)), 2);
	CHECK_BAD_ARG(dat_srq_post_recv(srq, 1, NULL, COOKIE(0)), 3);
	CHECK_ERROR(dat_srq_post_recv(srq, 1, LOCAL(unwritable, 0, 8), COOKIE(0)),
		    DAT_PRIVILEGES_VIOLATION);
	CHECK_ERROR(try_recv(&server, 0, 8, 0, 0), DAT_INVALID_STATE);
	CHECK_OK(try_shared_recv(3));
	CHECK_ERROR(try_shared_recv(4), DAT_INSUFFICIENT_RESOURCES);
	send_messages(1);
	expect_receive(&server, 0, 8);
	CHECK_OK(try_shared_recv(4));
}

TEST(srq, send_waits_while_it_is_empty)
{
	open_with_srq(4, 0);
	need_waiting_sends();
	post_send(&client, 0, 8, 1);
	expect_quiet(client.request_evd);
	CHECK_OK(try_shared_recv(2));
	expect_receive(&server, 2, 8);
	expect_request(&client, 1, 8);
}

TEST(srq, endpoint_must_share_its_zone)
{
	DAT_EP_PARAM param;
	DAT_EP_HANDLE ep;

	open_side(&server);
	srq = new_srq(&server, 4);
	param = query_ep(server.ep);
	param.pz_handle = new_pz(&server);
	CHECK_ERROR(dat_ep_create_with_srq(server.ia, param.pz_handle, server.recv_evd, NULL, NULL,
					   srq, &param.ep_attr, &ep),
		    DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_ep_create_with_srq(server.ia, server.pz, server.recv_evd, NULL, NULL, NULL,
					   &param.ep_attr, &ep),
		    DAT_INVALID_HANDLE);
	use_srq(&server, srq);
	CHECK_ERROR(dat_ep_modify(server.ep, DAT_EP_FIELD_PZ_HANDLE, &param),
		    DAT_INVALID_PARAMETER);
}

TEST(srq, is_busy_while_an_endpoint_uses_it)
{
	open_with_srq(4, 4);
	send_messages(1);
	AWAIT(count_events(server.recv_evd) == 1);
	CHECK_SUBTYPE(dat_srq_free(srq), DAT_INVALID_STATE, DAT_INVALID_STATE_SRQ_IN_USE);
	CHECK_OK(dat_ep_free(server.ep));
	CHECK_OK(dat_srq_free(srq));
	expect_receive(&server, 0, 8);
	server.ep = NULL;
	dismantle_side(&server);
}

TEST(srq, keeps_its_buffers_and_reports_each_ended_endpoint_once)
{
	struct side active, passive;

	open_with_srq(4, 4);
	active = sibling(&client);
	passive = sibling(&server);
	use_srq(&passive, srq);
	connect_sides(&active, &passive);
	disconnect_sides(&passive, &active, DAT_CLOSE_ABRUPT_FLAG);
	send_messages(1);
	expect_receive(&server, 0, 8);
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	expect_ep_broken(passive.ep);
	expect_ep_broken(server.ep);
	expect_quiet(server.async_evd);
	expect_empty(server.recv_evd);
	CHECK_EQ(query_srq().available_dto_count, 3);
}

TEST(srq, resize_makes_room_and_keeps_the_buffers)
{
	open_with_srq(4, 4);
	if (!has_feature("REDAPL_SRQ_RESIZE")) {
		CHECK_ERROR(dat_srq_resize(srq, 300), DAT_MODEL_NOT_SUPPORTED);
		exclude("the adapter cannot resize an SRQ");
	}
	CHECK_OK(dat_srq_resize(srq, 300));
	CHECK_EQ(query_srq().max_recv_dtos, 300);
	for (int n = 4; n < 300; n++)
		CHECK_OK(try_shared_recv(n));
	CHECK_ERROR(try_shared_recv(300), DAT_INSUFFICIENT_RESOURCES);
	for (int n = 0; n < 12; n++) {
		send_messages(1);
		expect_receive(&server, n, 8);
	}
}

TEST(srq, resize_refuses_to_lose_buffers_or_the_watermark)
{
	open_with_srq(8, 5);
	need_feature("REDAPL_SRQ_RESIZE");
	CHECK_BAD_ARG(dat_srq_resize(srq, 0), 2);
	CHECK_BAD_ARG(dat_srq_resize(srq, server.limits.max_recv_per_srq + 1), 2);
	CHECK_ERROR(dat_srq_resize(srq, 4), DAT_INVALID_STATE);
	CHECK_OK(dat_srq_set_lw(srq, 4));
	CHECK_OK(dat_srq_resize(srq, 5));
	send_messages(1);
	expect_receive(&server, 0, 8);
	CHECK_OK(dat_srq_resize(srq, 4));

	srq = new_srq(&server, 8);
	CHECK_OK(dat_srq_set_lw(srq, 6));
	CHECK_ERROR(dat_srq_resize(srq, 5), DAT_INVALID_STATE);
	CHECK_EQ(query_srq().max_recv_dtos, 8);
}

TEST(watermark, low_fires_once_with_no_poll_and_can_be_set_again)
{
	open_with_srq(8, 8);
	CHECK_BAD_ARG(dat_srq_set_lw(srq, 9), 2);
	CHECK_BAD_ARG(dat_srq_set_lw(srq, -2), 2);
	CHECK_OK(dat_srq_set_lw(srq, 6));
	CHECK_EQ(query_srq().low_watermark, 6);
	send_messages(2);
	expect_quiet(server.async_evd);
	send_messages(1);
	expect_async(&server, WATERMARK_EVENT, srq, DAT_SRQ_LOW_WATERMARK_EVENT);
	send_messages(1);
	expect_quiet(server.async_evd);

	CHECK_OK(dat_srq_set_lw(srq, 4));
	send_messages(1);
	expect_async(&server, WATERMARK_EVENT, srq, DAT_SRQ_LOW_WATERMARK_EVENT);
}

TEST(watermark, low_fires_during_the_call_if_already_passed)
{
	open_with_srq(8, 2);
	CHECK_OK(dat_srq_set_lw(srq, 3));
	expect_queued(server.async_evd, WATERMARK_EVENT);
	CHECK_OK(dat_srq_set_lw(srq, DAT_SRQ_LW_DEFAULT));
	send_messages(2);
	expect_quiet(server.async_evd);
}

TEST(watermark, soft_fires_once_when_an_endpoint_holds_too_many)
{
	open_with_srq(8, 8);
	CHECK_OK(dat_ep_set_watermark(server.ep, 2, DAT_WATERMARK_INFINITE));
	send_messages(2);
	AWAIT(buffers_held(server.ep) == 2);
	expect_empty(server.async_evd);
	send_messages(2);
	AWAIT(buffers_held(server.ep) == 4);
	expect_async(&server, WATERMARK_EVENT, server.ep, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	expect_empty(server.async_evd);
	expect_receive(&server, 0, 8);
	CHECK_EQ(buffers_held(server.ep), 3);

	CHECK_OK(dat_ep_set_watermark(server.ep, 2, DAT_WATERMARK_INFINITE));
	expect_queued(server.async_evd, WATERMARK_EVENT);
}

TEST(watermark, hard_breaks_the_connection)
{
	open_with_srq(8, 8);
	CHECK_OK(dat_ep_set_watermark(server.ep, DAT_WATERMARK_INFINITE, 2));
	send_messages(2);
	AWAIT(buffers_held(server.ep) == 2);
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_CONNECTED);
	post_send(&client, 0, 8, 2);
	AWAIT(buffers_held(server.ep) == 3);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	expect_ep_broken(server.ep);
	expect_connection_end(&client);
}

TEST(watermark, event_is_there_when_the_post_returns)
{
	DAT_EVENT event;

	open_connected();
	for (int held = 0; held < 10; held++) {
		CHECK_OK(dat_ep_set_watermark(server.ep, held, DAT_WATERMARK_INFINITE));
		post_recv(&server, 0, 8, held);
		CHECK_OK(dat_evd_dequeue(server.async_evd, &event));
		CHECK_EQ(event.event_number, WATERMARK_EVENT);
	}
}

TEST(watermark, counts_an_endpoint_s_own_receives)
{
	DAT_COUNT allocated, span;

	open_connected();
	CHECK_BAD_ARG(dat_ep_set_watermark(server.ep, -2, 1), 2);
	CHECK_BAD_ARG(dat_ep_set_watermark(server.ep, 1, -2), 3);
	CHECK_OK(dat_ep_set_watermark(server.ep, 2, 3));
	for (int n = 0; n < 3; n++)
		post_recv(&server, 0, 8, n);
	expect_async(&server, WATERMARK_EVENT, server.ep, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	send_messages(1);
	expect_receive(&server, 0, 8);
	CHECK_OK(dat_ep_recv_query(server.ep, &allocated, &span));
	CHECK_EQ(allocated, 2);
	CHECK_EQ(span, 2);
	CHECK_OK(dat_ep_set_watermark(server.ep, DAT_WATERMARK_INFINITE, 1));
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(watermark, of_zero_survives_a_reset)
{
	open_connected();
	CHECK_OK(dat_ep_set_watermark(server.ep, 0, DAT_WATERMARK_INFINITE));
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_OK(dat_ep_reset(server.ep));
	CHECK_EQ(query_ep(server.ep).ep_attr.srq_soft_hw, 0);
}
