/* Sequences of calls that Open MPI, MVAPICH2 and NetPIPE make. */
#include <sys/param.h>

#include "test/conformance/conformance.h"

TEST(mpi, crossed_connects_end_with_one_connection)
{
	DAT_CR_HANDLE at_client, at_server;
	DAT_EP_PARAM param;

	open_pair();
	at_server = request_connection(&client, &server);
	at_client = request_connection(&server, &client);
	CHECK_ERROR(dat_cr_accept(at_client, client.ep, 4, "rank"), DAT_INVALID_STATE);
	CHECK_OK(dat_ep_query(client.ep, 0xffff, &param));
	CHECK_EQ(param.ep_state, DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);

	CHECK_OK(dat_cr_reject(at_server, 0, NULL));
	AWAIT(query_ep(client.ep).ep_state == DAT_EP_STATE_DISCONNECTED);
	CHECK_OK(dat_ep_reset(client.ep));
	CHECK_EQ(query_ep(client.ep).ep_state, DAT_EP_STATE_UNCONNECTED);
	CHECK_OK(dat_cr_accept(at_client, client.ep, 4, "rank"));
	expect_connection(&client, DAT_CONNECTION_EVENT_PEER_REJECTED);
	CHECK_EQ(expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED).private_data_size, 0);
	CHECK_EQ(expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED).private_data_size, 4);
	check_connected(&server, &client);
}

TEST(mpi, mvapich2_s_endpoint_works)
{
	open_pair();
	DAT_EP_ATTR attr = { .max_message_size = client.limits.max_message_size,
			     .max_rdma_size = client.limits.max_rdma_size,
			     .request_completion_flags = DAT_COMPLETION_UNSIGNALLED_FLAG,
			     .max_recv_dtos = 128,
			     .max_request_dtos = 64,
			     .max_recv_iov = MIN(20, client.limits.max_iov_segments_per_dto),
			     .max_request_iov = MIN(20, client.limits.max_iov_segments_per_dto),
			     .max_rdma_read_in = 4,
			     .max_rdma_read_out = 4 };

	client.recv_evd = client.request_evd = new_evd(&client, 6000, DAT_EVD_DTO_FLAG);
	replace_ep(&client, &attr);
	replace_ep(&server, &attr);
	connect_sides(&client, &server);
	for (int n = 0; n < 128; n++)
		post_recv(&client, 0, 8, n);
	for (int n = 0; n < 200 + 64; n++) {
		if (n >= 64)
			expect_request(&client, n - 64, 8);
		if (n < 200)
			post_write(&client, &server.buffer, 0, 8, n);
	}
	/* Its srq_soft_hw of 0 is no watermark. */
	expect_empty(client.async_evd);
}

TEST(mpi, netpipe_s_queues_of_50000_work_on_short_evds)
{
	const unsigned silent = DAT_COMPLETION_SUPPRESS_FLAG | DAT_COMPLETION_UNSIGNALLED_FLAG;

	open_pair();
	if (client.limits.max_dto_per_ep < 50000)
		exclude("the adapter's queues are shallower");
	deepen_ep(&client, 50000);
	deepen_ep(&server, 50000);
	for (int n = 0; n < 50000; n++)
		post_recv(&server, 0, 8, n);
	connect_sides(&client, &server);
	for (int n = 0; n < 49996; n++)
		CHECK_OK(try_write(&client, &server.buffer, 0, 1, n, silent));
	post_send(&client, 0, 8, 1);
	expect_request(&client, 1, 8);
	expect_receive(&server, 0, 8);
	/* That one completion freed every slot. */
	for (int n = 0; n < 100; n++)
		CHECK_OK(try_write(&client, &server.buffer, 0, 1, n, silent));
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	for (int n = 1; n < 50000; n++)
		expect_status(server.recv_evd, n, DAT_DTO_ERR_FLUSHED);
	expect_empty(client.request_evd);
}

TEST(mpi, pointer_that_is_no_handle_is_refused)
{
	DAT_EP_HANDLE unset[8] = { NULL };

	open_side(&client);
	CHECK_ERROR(dat_ep_free(unset), DAT_INVALID_HANDLE);
	unset[0] = unset;
	CHECK_ERROR(dat_ep_free(unset), DAT_INVALID_HANDLE);
}

TEST(mpi, open_mpi_s_teardown_is_refused_without_harm)
{
	open_connected();
	post_recv(&client, 0, 100, 1);
	CHECK_ERROR(dat_evd_free(client.recv_evd), DAT_INVALID_STATE);
	CHECK_ERROR(dat_evd_free(client.connect_evd), DAT_INVALID_STATE);
	CHECK_ERROR(dat_pz_free(client.pz), DAT_INVALID_STATE);
	CHECK_ERROR(dat_ia_close(client.ia, DAT_CLOSE_GRACEFUL_FLAG), DAT_INVALID_STATE);
	transfer(&client, &server, 100);
	CHECK_OK(dat_lmr_free(client.buffer.lmr));
	CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_CONNECTED);
}

TEST(mpi, mvapich2_s_teardown_succeeds)
{
	struct side *const sides[] = { &client, &server };

	open_connected();
	for (int i = 0; i < 2; i++) {
		for (int n = 0; n < 16; n++)
			post_recv(sides[i], 0, 100, n);
		free_buffer(&sides[i]->buffer);
	}
	for (int i = 0; i < 2; i++) {
		CHECK_OK(dat_ep_disconnect(sides[i]->ep, DAT_CLOSE_GRACEFUL_FLAG));
		expect_connection(sides[i], DAT_CONNECTION_EVENT_DISCONNECTED);
		expect_empty(sides[i]->connect_evd);
		dismantle_side(sides[i]);
	}
}

TEST(mpi, netpipe_s_teardown_does_no_harm)
{
	open_connected();
	post_recv(&server, 0, 8, 1);
	post_send(&client, 0, 8, 2);
	AWAIT(count_events(server.recv_evd) == 1);
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_OK(dat_ep_free(server.ep));
	CHECK_ERROR(dat_evd_free(server.async_evd), DAT_INVALID_STATE);
	CHECK_OK(dat_evd_free(server.recv_evd));
	CHECK_ERROR(dat_evd_free(server.cr_evd), DAT_INVALID_STATE);
	CHECK_OK(dat_psp_free(server.psp));
}
