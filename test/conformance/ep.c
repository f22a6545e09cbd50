/* Endpoints before they connect: creating, querying and modifying them. */
#include <stddef.h>
#include <sys/param.h>

#include "test/conformance/conformance.h"

static DAT_RETURN try_create(const DAT_EP_ATTR *attr)
{
	DAT_EP_HANDLE ep;
	DAT_RETURN status = dat_ep_create(client.ia, client.pz, client.recv_evd, client.request_evd,
					  client.connect_evd, attr, &ep);

	return status == DAT_SUCCESS ? dat_ep_free(ep) : status;
}

static void check_idle(const struct side *side, DAT_BOOLEAN receives, DAT_BOOLEAN requests)
{
	DAT_BOOLEAN recv_idle, request_idle;
	DAT_EP_STATE state;

	CHECK_OK(dat_ep_get_status(side->ep, &state, &recv_idle, &request_idle));
	CHECK_EQ(recv_idle, receives);
	CHECK_EQ(request_idle, requests);
}

TEST(ep, query_gives_the_defaults_which_are_valid_input)
{
	DAT_EP_PARAM param;

	open_side(&client);
	param = query_ep(client.ep);
	CHECK_EQ(param.ia_handle, client.ia);
	CHECK_EQ(param.ep_state, DAT_EP_STATE_UNCONNECTED);
	check_same_host(param.local_ia_address_ptr, &client.address);
	CHECK_EQ(param.pz_handle, client.pz);
	CHECK_EQ(param.recv_evd_handle, client.recv_evd);
	CHECK_EQ(param.request_evd_handle, client.request_evd);
	CHECK_EQ(param.connect_evd_handle, client.connect_evd);
	CHECK_EQ(param.srq_handle, NULL);
	CHECK_EQ(param.ep_attr.service_type, DAT_SERVICE_TYPE_RC);
	CHECK_EQ(param.ep_attr.qos, DAT_QOS_BEST_EFFORT);
	CHECK_EQ(param.ep_attr.max_recv_dtos, 16);
	CHECK_EQ(param.ep_attr.max_request_dtos, 16);
	CHECK_EQ(param.ep_attr.max_recv_iov, MIN(4, client.limits.max_iov_segments_per_dto));
	CHECK_EQ(param.ep_attr.max_request_iov, param.ep_attr.max_recv_iov);
	CHECK_EQ(param.ep_attr.max_rdma_read_in, 4);
	CHECK_EQ(param.ep_attr.max_rdma_read_out, 4);
	CHECK_OK(try_create(&param.ep_attr));
}

TEST(ep, counts_are_held_to_the_limits)
{
	open_side(&client);
	const struct {
		size_t offset;
		DAT_COUNT limit;
	} counts[] = {
		{ offsetof(DAT_EP_ATTR, max_recv_dtos), client.limits.max_dto_per_ep },
		{ offsetof(DAT_EP_ATTR, max_request_dtos), client.limits.max_dto_per_ep },
		{ offsetof(DAT_EP_ATTR, max_recv_iov), client.limits.max_iov_segments_per_dto },
		{ offsetof(DAT_EP_ATTR, max_request_iov), client.limits.max_iov_segments_per_dto },
		{ offsetof(DAT_EP_ATTR, max_rdma_read_in), client.limits.max_rdma_read_per_ep_in },
		{ offsetof(DAT_EP_ATTR, max_rdma_read_out),
		  client.limits.max_rdma_read_per_ep_out },
	};

	for (int i = 0; i < COUNT_OF(counts); i++) {
		DAT_EP_PARAM param = query_ep(client.ep);
		DAT_COUNT *count = (DAT_COUNT *)((char *)&param.ep_attr + counts[i].offset);

		*count = counts[i].limit;
		CHECK_OK(try_create(&param.ep_attr));
		/* The first four may be no more than what can be had together. */
		*count = i < 4 ? beyond(&client, counts[i].limit) : counts[i].limit + 1;
		CHECK_BAD_ARG(try_create(&param.ep_attr), 6);
		CHECK_ERROR(dat_ep_modify(client.ep, DAT_EP_FIELD_EP_ATTR_ALL, &param),
			    DAT_INVALID_PARAMETER);
		*count = -1;
		CHECK_BAD_ARG(try_create(&param.ep_attr), 6);
	}
	dismantle_side(&client);
}

TEST(ep, connects_with_the_most_segments_and_reads)
{
	DAT_EP_ATTR attr;

	open_pair();
	attr = query_ep(client.ep).ep_attr;
	attr.max_recv_iov = attr.max_request_iov = client.limits.max_iov_segments_per_dto;
	attr.max_rdma_read_in = client.limits.max_rdma_read_per_ep_in;
	attr.max_rdma_read_out = client.limits.max_rdma_read_per_ep_out;
	replace_ep(&client, &attr);
	replace_ep(&server, &attr);
	connect_sides(&client, &server);
	check_connected(&client, &server);
}

TEST(ep, create_refuses_what_is_not_offered)
{
	DAT_EP_ATTR good, attr;

	open_side(&client);
	good = attr = query_ep(client.ep).ep_attr;
	attr.service_type = 9;
	CHECK_BAD_ARG(try_create(&attr), 6);
	attr = good;
	attr.qos = DAT_QOS_PREMIUM;
	CHECK_ERROR(try_create(&attr), DAT_MODEL_NOT_SUPPORTED);
	attr = good;
	attr.recv_completion_flags = DAT_COMPLETION_BARRIER_FENCE_FLAG;
	CHECK_BAD_ARG(try_create(&attr), 6);
	attr = good;
	attr.request_completion_flags = 0x4000;
	CHECK_BAD_ARG(try_create(&attr), 6);
}

TEST(ep, create_checks_the_kind_of_each_evd)
{
	DAT_EP_HANDLE ep;

	open_side(&client);
	CHECK_SUBTYPE(dat_ep_create(client.ia, client.pz, client.cr_evd, NULL, NULL, NULL, &ep),
		      DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_RECV);
	CHECK_SUBTYPE(dat_ep_create(client.ia, client.pz, NULL, client.cr_evd, NULL, NULL, &ep),
		      DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_REQUEST);
	CHECK_SUBTYPE(dat_ep_create(client.ia, client.pz, NULL, NULL, client.recv_evd, NULL, &ep),
		      DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_CONN);
	dismantle_side(&client);
}

TEST(ep, size_limits_are_not_enforced)
{
	const DAT_EP_ATTR attr = { .max_recv_dtos = 4,
				   .max_request_dtos = 4,
				   .max_recv_iov = 1,
				   .max_request_iov = 1,
				   .max_rdma_read_in = 1,
				   .max_rdma_read_out = 1 };

	open_pair();
	replace_ep(&client, &attr);
	replace_ep(&server, &attr);
	connect_sides(&client, &server);
	transfer(&client, &server, 5000);
	post_write(&client, &server.buffer, 0, 5000, 1);
	post_read(&client, &server.buffer, 0, 5000, 2);
	expect_request(&client, 1, 5000);
	expect_request(&client, 2, 5000);
}

TEST(ep, works_one_way_with_a_null_evd)
{
	DAT_EP_ATTR attr;

	open_pair();
	attr = query_ep(client.ep).ep_attr;
	client.recv_evd = server.request_evd = NULL;
	replace_ep(&client, NULL);
	attr.max_request_dtos = 0;
	replace_ep(&server, &attr);
	connect_sides(&client, &server);
	CHECK_ERROR(try_recv(&client, 0, 8, 1, 0), DAT_INVALID_STATE);
	CHECK_ERROR(try_send(&server, 0, 8, 1, 0), DAT_INVALID_STATE);
	transfer(&client, &server, 100);
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
}

TEST(ep, needs_a_zone_and_a_connect_evd_to_connect)
{
	struct side lacking[2];
	DAT_CR_HANDLE cr;

	open_pair();
	cr = request_connection(&client, &server);
	lacking[0] = lacking[1] = server;
	lacking[0].pz = lacking[1].connect_evd = NULL;
	for (int i = 0; i < 2; i++) {
		lacking[i].ep = new_ep(&lacking[i], NULL);
		CHECK_ERROR(try_connect(&lacking[i], &server, 0, 0, NULL), DAT_INVALID_STATE);
		CHECK_ERROR(dat_cr_accept(cr, lacking[i].ep, 0, NULL), DAT_INVALID_STATE);
		CHECK_EQ(ep_state(lacking[i].ep), DAT_EP_STATE_UNCONNECTED);
	}
	accept_connection(cr, &client, &server);
}

TEST(ep, status_tells_which_queues_are_idle)
{
	DAT_EP_STATE state;

	open_connected();
	check_idle(&server, DAT_TRUE, DAT_TRUE);
	post_recv(&server, 0, 8, 1);
	check_idle(&server, DAT_FALSE, DAT_TRUE);
	post_send(&client, 0, 8, 2);
	expect_receive(&server, 1, 8);
	expect_request(&client, 2, 8);
	check_idle(&server, DAT_TRUE, DAT_TRUE);
	CHECK_OK(dat_ep_get_status(client.ep, &state, NULL, NULL));
	CHECK_EQ(state, DAT_EP_STATE_CONNECTED);
	if (!on_fabric("iWARP"))
		post_send(&client, 0, 8, 3);
	check_idle(&client, DAT_TRUE, on_fabric("iWARP"));
}

TEST(ep, requests_are_idle_once_a_suppressed_send_has_arrived)
{
	DAT_BOOLEAN idle;

	open_connected();
	for (int n = 0; n < 5; n++) {
		int64_t began;

		post_recv(&server, 0, 8, n);
		CHECK_OK(try_send(&client, 0, 8, n, DAT_COMPLETION_SUPPRESS_FLAG));
		expect_receive(&server, n, 8);
		/* The acknowledgement is ahead of this. */
		transfer(&server, &client, 8);
		stay_quiet();
		began = now_us();
		CHECK_OK(dat_ep_get_status(client.ep, NULL, NULL, &idle));
		/* The first call asks the peer, and a busy machine may use up its patience. */
		CHECK(idle || (n == 0 && now_us() - began >= 250000));
	}
	need_waiting_sends();
	CHECK_OK(try_send(&client, 0, 8, 5, DAT_COMPLETION_SUPPRESS_FLAG));
	check_idle(&client, DAT_TRUE, DAT_FALSE);
}

TEST(ep, requests_are_busy_while_a_suppressed_send_waits)
{
	open_connected();
	need_waiting_sends();
	CHECK_OK(try_send(&client, 0, 8, 1, DAT_COMPLETION_SUPPRESS_FLAG));
	check_idle(&client, DAT_TRUE, DAT_FALSE);
}

static DAT_COUNT receives_held(void)
{
	DAT_COUNT held;

	CHECK_OK(dat_ep_recv_query(server.ep, &held, NULL));
	return held;
}

TEST(ep, count_of_receives_survives_a_reset_of_the_counters)
{
	DAT_UINT64 values[DCNT_EP_ALL_COUNTERS];

	open_connected();
	for (int n = 0; n < 4; n++)
		CHECK_OK(try_recv(&server, 0, 8, n, n % 2 ? DAT_COMPLETION_SUPPRESS_FLAG : 0));
	for (int n = 0; n < 3; n++) {
		post_send(&client, 0, 8, n);
		expect_receive(&server, n, 8);
		CHECK_OK(dat_ib_query_counters(server.ep, n ? DCNT_EP_ALL_COUNTERS : DCNT_EP_RECV,
					       values, 1));
		CHECK_EQ(receives_held(), 3 - n);
	}
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_EQ(receives_held(), 0);
}

TEST(ep, events_of_freed_endpoints_leave_the_others_in_order)
{
	DAT_EP_HANDLE eps[8];

	open_side(&client);
	for (int i = 0; i < COUNT_OF(eps); i++) {
		client.ep = eps[i] = new_ep(&client, NULL);
		post_recv(&client, 0, 8, i);
		CHECK_OK(dat_ep_set_watermark(client.ep, 0, DAT_WATERMARK_INFINITE));
	}
	CHECK_OK(dat_ep_free(eps[0]));
	CHECK_OK(dat_ep_free(eps[1]));
	CHECK_OK(dat_ep_free(eps[7]));
	CHECK_EQ(count_events(client.async_evd), 5);
	for (int i = 2; i < 7; i++)
		expect_async(&client, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, eps[i],
			     DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	expect_empty(client.async_evd);
}

TEST(ep, unconnected_holds_no_descriptor)
{
	int descriptors;

	open_side(&client);
	descriptors = count_descriptors();
	for (int i = 0; i < 1000; i++)
		new_ep(&client, NULL);
	CHECK_EQ(count_descriptors(), descriptors);
}

TEST(ep, free_flushes_early_receives)
{
	open_side(&client);
	post_recv(&client, 0, 8, 1);
	CHECK_OK(dat_ep_free(client.ep));
	CHECK_EQ(expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED).ep_handle, client.ep);
	expect_empty(client.connect_evd);
}

TEST(modify, changes_only_what_the_mask_names)
{
	DAT_EP_PARAM before, wanted = { 0 };

	open_side(&client);
	before = query_ep(client.ep);
	wanted.ep_attr = (DAT_EP_ATTR){ .max_message_size = 1,
					.max_rdma_size = 2,
					.recv_completion_flags = DAT_COMPLETION_SOLICITED_WAIT_FLAG,
					.request_completion_flags = DAT_COMPLETION_UNSIGNALLED_FLAG,
					.max_recv_dtos = 5,
					.max_request_dtos = 6,
					.max_recv_iov = 2,
					.max_request_iov = 3,
					.max_rdma_read_in = 1,
					.max_rdma_read_out = 2,
					.srq_soft_hw = before.ep_attr.srq_soft_hw,
					.max_rdma_read_iov = 1,
					.max_rdma_write_iov = 2 };
	CHECK_OK(dat_ep_modify(client.ep, DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IN, &wanted));
	before.ep_attr.max_rdma_read_in = 1;
	CHECK_BYTES(&(DAT_EP_ATTR[]){ query_ep(client.ep).ep_attr }, &before.ep_attr,
		    offsetof(DAT_EP_ATTR, ep_transport_specific_count));
	CHECK_OK(dat_ep_modify(
		client.ep, DAT_EP_FIELD_EP_ATTR_ALL & ~DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW, &wanted));
	CHECK_BYTES(&(DAT_EP_ATTR[]){ query_ep(client.ep).ep_attr }, &wanted.ep_attr,
		    offsetof(DAT_EP_ATTR, ep_transport_specific_count));
	CHECK_EQ(query_ep(client.ep).pz_handle, client.pz);
}

TEST(modify, refuses_fixed_members)
{
	static const DAT_EP_PARAM_MASK fixed[] = {
		DAT_EP_FIELD_IA_HANDLE,
		DAT_EP_FIELD_EP_STATE,
		DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR,
		DAT_EP_FIELD_LOCAL_PORT_QUAL,
		DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR,
		DAT_EP_FIELD_REMOTE_PORT_QUAL,
		DAT_EP_FIELD_SRQ_HANDLE,
		DAT_EP_FIELD_ALL + 1,
	};
	DAT_EP_PARAM param;

	open_side(&client);
	param = query_ep(client.ep);
	for (int i = 0; i < COUNT_OF(fixed); i++)
		CHECK_BAD_ARG(dat_ep_modify(client.ep, fixed[i], &param), 2);
	CHECK_BAD_ARG(dat_ep_modify(client.ep, DAT_EP_FIELD_PZ_HANDLE, NULL), 3);
}

TEST(modify, refused_in_part_changes_nothing)
{
	const DAT_EP_PARAM_MASK mask = DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
				       DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS;
	DAT_EP_PARAM param;

	open_side(&client);
	param = (DAT_EP_PARAM){ .pz_handle = new_pz(&client), .recv_evd_handle = client.cr_evd };
	param.ep_attr.max_recv_dtos = 99;
	CHECK_ERROR(dat_ep_modify(client.ep, mask, &param), DAT_INVALID_HANDLE);
	CHECK_OK(dat_pz_free(param.pz_handle));
	param = query_ep(client.ep);
	CHECK_EQ(param.pz_handle, client.pz);
	CHECK_EQ(param.recv_evd_handle, client.recv_evd);
	CHECK_EQ(param.ep_attr.max_recv_dtos, 16);
}

TEST(modify, moves_to_another_zone_and_evds)
{
	struct side old;

	open_pair();
	old = server;
	server.pz = new_pz(&server);
	server.connect_evd = new_evd(&server, 8, DAT_EVD_CONNECTION_FLAG);
	server.recv_evd = new_evd(&server, 8, DAT_EVD_DTO_FLAG);
	server.request_evd = new_evd(&server, 8, DAT_EVD_DTO_FLAG);
	replace_buffer(&server, 4 * KIB, DAT_MEM_PRIV_ALL_FLAG);
	adopt_ep(&server, server.ep);
	CHECK_OK(dat_pz_free(old.pz));
	CHECK_OK(dat_evd_free(old.connect_evd));
	CHECK_OK(dat_evd_free(old.recv_evd));
	CHECK_OK(dat_evd_free(old.request_evd));
	connect_sides(&client, &server);
	check_connected(&client, &server);
	post_write(&client, &server.buffer, 0, 8, 1);
	expect_request(&client, 1, 8);
}

TEST(modify, keeps_posted_receives)
{
	DAT_EP_PARAM param = { .ep_attr = { .max_recv_dtos = 2, .max_recv_iov = 2 } };

	open_pair();
	for (int n = 0; n < 3; n++)
		post_recv(&server, n * 8, 8, n);
	CHECK_ERROR(dat_ep_modify(server.ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param),
		    DAT_INVALID_STATE);
	param.ep_attr.max_recv_dtos = 40;
	param.recv_evd_handle = server.recv_evd = new_evd(&server, 8, DAT_EVD_DTO_FLAG);
	CHECK_OK(dat_ep_modify(server.ep,
			       DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS |
				       DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV |
				       DAT_EP_FIELD_RECV_EVD_HANDLE,
			       &param));
	for (int n = 3; n < 40; n++)
		post_recv(&server, n * 8, 8, n);
	connect_sides(&client, &server);
	fill(client.buffer.bytes, 40 * 8, 1);
	for (int n = 0; n < 40; n++) {
		post_send(&client, n * 8, 8, n);
		expect_request(&client, n, 8);
		expect_receive(&server, n, 8);
	}
	check_filled(server.buffer.bytes, 40 * 8, 1);
}

TEST(modify, is_refused_once_connecting)
{
	DAT_EP_PARAM param;
	DAT_CR_HANDLE cr;

	open_pair();
	param = query_ep(client.ep);
	cr = request_connection(&client, &server);
	CHECK_ERROR(dat_ep_modify(client.ep, DAT_EP_FIELD_PZ_HANDLE, &param), DAT_INVALID_STATE);
	accept_connection(cr, &client, &server);
	CHECK_ERROR(dat_ep_modify(client.ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param),
		    DAT_INVALID_STATE);
	check_connected(&client, &server);
}

TEST(modify, reserved_endpoint_keeps_its_zone)
{
	DAT_RSP_HANDLE rsp;
	DAT_EP_PARAM param;

	open_side(&server);
	CHECK_OK(
		dat_rsp_create(server.ia, free_qualifier(&server), server.ep, server.cr_evd, &rsp));
	param = query_ep(server.ep);
	param.pz_handle = new_pz(&server);
	param.ep_attr.max_request_dtos = 7;
	CHECK_ERROR(dat_ep_modify(server.ep, DAT_EP_FIELD_PZ_HANDLE, &param), DAT_INVALID_STATE);
	CHECK_OK(dat_ep_modify(server.ep, DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS, &param));
	CHECK_EQ(query_ep(server.ep).ep_attr.max_request_dtos, 7);
}

TEST(modify, new_zone_fails_the_receives_of_the_old)
{
	open_side(&server);
	post_recv(&server, 0, 8, 1);
	server.pz = new_pz(&server);
	adopt_ep(&server, server.ep);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_LOCAL_PROTECTION);
	CHECK_ERROR(try_recv(&server, 0, 8, 2, 0), DAT_PROTECTION_VIOLATION);
}
