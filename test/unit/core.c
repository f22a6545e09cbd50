/* The core against orders of events, and device faults, that a real device gives only by chance. */
#include "dapl/transfer/send.h"
#include "test/fixture/fixture.h"
#include "test/unit/scripted.h"

static const struct private_data no_data;

/* One EVD takes everything, so that the order of all events shows. */
static void open_scripted(void)
{
	use_scripted_adapter();
	open_side(&client);
	client.recv_evd = client.request_evd = client.connect_evd =
		new_evd(&client, SIDE_EVD_LENGTH, DAT_EVD_DTO_FLAG | DAT_EVD_CONNECTION_FLAG);
	replace_ep(&client, NULL);
	client.qualifier = 1;
}

static void start_attempt(DAT_TIMEOUT timeout)
{
	CHECK_OK(try_connect(&client, &client, timeout, 0, NULL));
}

static void establish(void)
{
	start_attempt(DAT_TIMEOUT_INFINITE);
	AS_DEVICE(core_qp_established(script.ep, &no_data));
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
}

static void complete(struct wqe *wqe, DAT_DTO_COMPLETION_STATUS status)
{
	AS_DEVICE(core_completed(&(struct completion){ wqe, status, .length = 8 }));
}

static void post_suppressed(uint64_t cookie)
{
	CHECK_OK(try_send(&client, 0, 8, cookie, DAT_COMPLETION_SUPPRESS_FLAG));
}

TEST(core, established_precedes_a_receive_that_overtook_it)
{
	open_scripted();
	post_recv(&client, 0, 8, 1);
	start_attempt(DAT_TIMEOUT_INFINITE);
	complete(script.receives[0], DAT_DTO_SUCCESS);
	expect_empty(client.recv_evd);
	AS_DEVICE(core_qp_established(script.ep, &no_data));
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_receive(&client, 1, 8);
}

TEST(core, flushes_that_the_device_loses_come_in_order_before_the_end)
{
	open_scripted();
	establish();
	for (int i = 0; i < 3; i++)
		post_recv(&client, 0, 8, i);
	complete(script.receives[1], DAT_DTO_ERR_FLUSHED);
	AS_DEVICE(core_qp_ended(script.ep, CM_DISCONNECTED, "closed", NULL));
	for (int i = 0; i < 3; i++)
		expect_status(client.recv_evd, i, DAT_DTO_ERR_FLUSHED);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_empty(client.recv_evd);
}

TEST(core, flush_with_no_reason_ends_as_disconnected)
{
	open_scripted();
	establish();
	post_recv(&client, 0, 8, 1);
	complete(script.receives[0], DAT_DTO_ERR_FLUSHED);
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(core, flush_while_the_port_is_down_ends_as_broken)
{
	open_scripted();
	establish();
	post_recv(&client, 0, 8, 1);
	AS_DEVICE(core_device_event(script.device, DEVICE_PORT_DOWN));
	complete(script.receives[0], DAT_DTO_ERR_FLUSHED);
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(core, repeated_completion_is_dropped)
{
	open_scripted();
	establish();
	post_send(&client, 0, 8, 1);
	post_send(&client, 0, 8, 2);
	complete(script.requests[0], DAT_DTO_SUCCESS);
	complete(script.requests[0], DAT_DTO_SUCCESS);
	expect_request(&client, 1, 8);
	expect_empty(client.request_evd);
}

TEST(core, only_the_first_end_counts)
{
	open_scripted();
	establish();
	AS_DEVICE(core_qp_ended(script.ep, CM_FAILURE, "first", NULL),
		  core_qp_ended(script.ep, CM_DISCONNECTED, "second", NULL));
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
	expect_quiet(client.connect_evd);
	CHECK_EQ(script.open_qps, 0);
}

TEST(core, accept_that_arrives_after_a_reject_is_ignored)
{
	open_scripted();
	start_attempt(DAT_TIMEOUT_INFINITE);
	AS_DEVICE(core_qp_ended(script.ep, CM_REJECT, "refused", NULL),
		  core_qp_established(script.ep, &no_data));
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	expect_quiet(client.connect_evd);
}

TEST(core, deadline_tells_a_silent_host_from_a_silent_consumer)
{
	open_scripted();
	start_attempt(1);
	expect_connection(&client, DAT_CONNECTION_EVENT_UNREACHABLE);
	CHECK_OK(dat_ep_reset(client.ep));
	script.peer_reached = true;
	start_attempt(1);
	expect_connection(&client, DAT_CONNECTION_EVENT_TIMED_OUT);
}

TEST(core, suppressed_requests_are_signalled_every_half_queue)
{
	open_scripted();
	establish();
	for (int i = 0; i < 16; i++) {
		post_suppressed(i);
		CHECK_EQ(script.signalled[i], i % 8 == 7);
	}
	CHECK_ERROR(try_send(&client, 0, 8, 16, 0), DAT_INSUFFICIENT_RESOURCES);
	complete(script.requests[7], DAT_DTO_SUCCESS);
	for (int i = 0; i < 8; i++)
		post_send(&client, 0, 8, 16 + i);
	expect_empty(client.request_evd);
}

TEST(core, failure_vouches_for_unsignalled_requests_before_it)
{
	open_scripted();
	establish();
	for (int i = 0; i < 3; i++)
		post_suppressed(i);
	complete(script.requests[1], DAT_DTO_ERR_REMOTE_ACCESS);
	expect_status(client.request_evd, 1, DAT_DTO_ERR_REMOTE_ACCESS);
	expect_status(client.request_evd, 2, DAT_DTO_ERR_FLUSHED);
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(core, graceful_close_waits_for_a_marker_behind_unsignalled_requests)
{
	open_scripted();
	establish();
	post_suppressed(1);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));
	CHECK_EQ(script.request_count, 2);
	CHECK(script.signalled[1]);
	expect_quiet(client.connect_evd);
	complete(script.requests[1], DAT_DTO_SUCCESS);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(core, refused_post_leaves_no_trace)
{
	open_scripted();
	establish();
	script.post_result = out_of(CREDITS);
	for (int i = 0; i < 20; i++) {
		CHECK_RETURN(try_send(&client, 0, 8, 1, 0), out_of(CREDITS));
		CHECK_RETURN(try_recv(&client, 0, 8, 2, 0), out_of(CREDITS));
	}
	script.post_result = DAT_SUCCESS;
	post_recv(&client, 0, 8, 3);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_status(client.recv_evd, 3, DAT_DTO_ERR_FLUSHED);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(core, regions_that_share_a_key_are_told_apart_by_range)
{
	struct buffer first;

	open_scripted();
	establish();
	first = client.buffer;
	client.buffer = new_buffer(&client, KIB, DAT_MEM_PRIV_ALL_FLAG);
	CHECK_EQ(client.buffer.key, first.key);
	post_send(&client, 0, 8, 1);
	CHECK_OK(dat_ep_post_send(client.ep, 1, LOCAL(first, 0, 8), COOKIE(2), 0));
	CHECK_OK(dat_lmr_free(first.lmr));
	CHECK_BAD_ARG(dat_ep_post_send(client.ep, 1, LOCAL(first, 0, 8), COOKIE(3), 0), 3);
	post_send(&client, 0, 8, 4);
}

TEST(core, queue_error_names_the_endpoint)
{
	open_scripted();
	establish();
	AS_DEVICE(core_qp_ended(script.ep, CM_QUEUE_ERROR, "failed", NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
	expect_async(&client, DAT_ASYNC_ERROR_EP_BROKEN, client.ep, DAT_EP_OTHER_ERROR);
}

TEST(core, failed_cq_names_its_evd_and_breaks_its_endpoints)
{
	open_scripted();
	establish();
	AS_DEVICE(core_cq_failed(script.evd));
	expect_async(&client, DAT_ASYNC_ERROR_EVD_OVERFLOW, client.recv_evd, DAT_EVD_OTHER_ERROR);
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(core, failed_srq_names_itself_and_takes_no_more)
{
	DAT_SRQ_HANDLE srq;

	open_scripted();
	CHECK_OK(dat_srq_create(client.ia, client.pz, &(DAT_SRQ_ATTR){ 4, 1, 0 }, &srq));
	AS_DEVICE(core_srq_failed(script.srq));
	expect_async(&client, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, srq, DAT_SRQ_OTHER_ERROR);
	CHECK_SUBTYPE(dat_srq_post_recv(srq, 0, NULL, COOKIE(1)), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_SRQ_ERROR);
}

TEST(core, lost_device_breaks_every_connection_but_a_port_down_does_not)
{
	open_scripted();
	establish();
	AS_DEVICE(core_device_event(script.device, DEVICE_PORT_DOWN));
	expect_async(&client, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, client.ia,
		     DAT_IA_OTHER_ERROR);
	expect_quiet(client.connect_evd);
	AS_DEVICE(core_device_event(script.device, DEVICE_LOST));
	expect_async(&client, DAT_ASYNC_ERROR_IA_CATASTROPHIC, client.ia,
		     DAT_IA_CATASTROPHIC_ERROR);
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(core, close_puts_a_marker_behind_the_last_unsignalled_request)
{
	open_scripted();
	establish();
	post_suppressed(1);
	AS_DEVICE(post_drain_wr(script.ep));
	CHECK_EQ(script.request_count, 2);
	post_suppressed(2);
	script.unpolled = script.requests[1];
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	CHECK_EQ(script.request_count, 4);
	CHECK(script.signalled[3]);
}

TEST(core, asking_after_a_suppressed_request_has_later_ones_signalled)
{
	DAT_BOOLEAN idle;

	open_scripted();
	establish();
	CHECK_OK(dat_ep_get_status(client.ep, NULL, NULL, &idle));
	post_suppressed(1);
	CHECK(!script.signalled[0]);
	CHECK_OK(dat_ep_get_status(client.ep, NULL, NULL, &idle));
	CHECK(!idle);
	post_suppressed(2);
	CHECK_EQ(script.request_count, 3);
	CHECK(script.signalled[1] && script.signalled[2]);
}
