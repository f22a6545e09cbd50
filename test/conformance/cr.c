/* Connection requests: answering them, handing them off, and having too many. */
#include <stdlib.h>

#include "test/conformance/conformance.h"

/* Another service point of the server's, with an EVD and an endpoint of its own. */
static struct side second_service(DAT_COUNT length, DAT_PSP_FLAGS flags)
{
	struct side service = sibling(&server);

	service.cr_evd = new_evd(&server, length, DAT_EVD_CR_FLAG);
	CHECK_OK(dat_psp_create_any(server.ia, &service.qualifier, service.cr_evd, flags,
				    &service.psp));
	return service;
}

TEST(cr, is_used_up_by_its_answer)
{
	struct side second;
	DAT_CR_HANDLE cr;

	open_pair();
	second = sibling(&client);
	cr = request_connection(&client, &server);
	accept_connection(cr, &client, &server);
	CHECK_ERROR(dat_cr_reject(cr, 0, NULL), DAT_INVALID_HANDLE);

	cr = request_connection(&second, &server);
	CHECK_OK(dat_cr_reject(cr, 0, NULL));
	expect_connection(&second, DAT_CONNECTION_EVENT_PEER_REJECTED);
	CHECK_OK(dat_ep_reset(second.ep));
	/* A new request does not answer to the old handle. */
	request_connection(&second, &server);
	CHECK_ERROR(dat_cr_accept(cr, new_ep(&server, NULL), 0, NULL), DAT_INVALID_HANDLE);
	check_connected(&client, &server);
}

TEST(cr, refused_accept_changes_neither_it_nor_the_endpoint)
{
	struct side active, passive;
	DAT_CR_HANDLE cr;

	open_connected();
	active = sibling(&client);
	passive = sibling(&server);
	cr = request_connection(&active, &passive);
	CHECK_ERROR(dat_cr_accept(cr, server.ep, 0, NULL), DAT_INVALID_STATE);
	CHECK_ERROR(dat_cr_accept(cr, NULL, 0, NULL), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_cr_accept(cr, server.pz, 0, NULL), DAT_INVALID_HANDLE);
	check_connected(&client, &server);
	accept_connection(cr, &active, &passive);
	check_connected(&active, &passive);
}

TEST(cr, handoff_moves_it_whole)
{
	struct side target;
	DAT_CR_PARAM param;
	DAT_CR_HANDLE cr;

	open_pair();
	start_listening(&server);
	target = second_service(8, DAT_PSP_CONSUMER_FLAG);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 5, "hello"));
	CHECK_OK(dat_cr_handoff(expect_cr(&server), target.qualifier));
	cr = expect_cr(&target);
	param = query_cr(cr);
	CHECK_EQ(param.private_data_size, 5);
	CHECK_BYTES(param.private_data, "hello", 5);
	check_same_host(param.remote_ia_address_ptr, &client.address);
	expect_empty(client.connect_evd);
	accept_connection(cr, &client, &target);
	/* The read depths came with it. */
	for (int n = 0; n < 4; n++)
		post_read(&client, &server.buffer, 0, 100, n);
	for (int n = 0; n < 4; n++)
		expect_request(&client, n, 100);
}

TEST(cr, failed_handoff_leaves_it_to_be_answered)
{
	struct side full, filler;
	DAT_CR_HANDLE cr;

	open_pair();
	start_listening(&client);
	full = second_service(1, DAT_PSP_CONSUMER_FLAG);
	filler = sibling(&client);
	CHECK_OK(dat_cr_handoff(request_connection(&filler, &server), full.qualifier));

	cr = request_connection(&client, &server);
	CHECK_BAD_ARG(dat_cr_handoff(cr, free_qualifier(&server)), 2);
	CHECK_BAD_ARG(dat_cr_handoff(cr, client.qualifier), 2);
	CHECK_ERROR(dat_cr_handoff(cr, full.qualifier), DAT_INSUFFICIENT_RESOURCES);
	accept_connection(cr, &client, &server);
}

TEST(cr, handoff_takes_the_endpoint_of_its_new_service_point)
{
	struct side maker, reserved;
	DAT_EP_HANDLE made;
	DAT_RSP_HANDLE rsp;
	DAT_CR_HANDLE cr;

	open_pair();
	maker = second_service(8, DAT_PSP_PROVIDER_FLAG);
	reserved = sibling(&server);
	reserved.qualifier = free_qualifier(&server);
	CHECK_OK(dat_rsp_create(server.ia, reserved.qualifier, reserved.ep, server.cr_evd, &rsp));

	CHECK_OK(dat_cr_handoff(request_connection(&client, &server), maker.qualifier));
	cr = expect_cr(&maker);
	made = query_cr(cr).local_ep_handle;
	CHECK_EQ(ep_state(made), DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING);
	CHECK_OK(dat_cr_handoff(cr, reserved.qualifier));
	CHECK_ERROR(dat_ep_free(made), DAT_INVALID_HANDLE);
	cr = expect_cr(&reserved);
	CHECK_EQ(query_cr(cr).local_ep_handle, reserved.ep);
	accept_connection(cr, &client, &reserved);
}

TEST(cr, overflow_refuses_the_excess_and_the_listener_lives)
{
	open_pair();
	server.cr_evd = new_evd(&server, 8, DAT_EVD_CR_FLAG);
	start_listening(&server);
	for (int i = 0; i < 64; i++) {
		struct side active = sibling(&client);

		CHECK_OK(try_connect(&active, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	}
	for (int i = 0; i < 56; i++)
		expect_event(client.connect_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	expect_async(&server, DAT_ASYNC_ERROR_EVD_OVERFLOW, server.cr_evd, DAT_EVD_OVERFLOW_ERROR);
	expect_empty(server.async_evd);
	for (int i = 0; i < 8; i++) {
		CHECK_OK(dat_cr_reject(expect_cr(&server), 0, NULL));
		expect_event(client.connect_evd, DAT_CONNECTION_EVENT_PEER_REJECTED);
	}
	connect_sides(&client, &server);
}

TEST(cr, backlog_counts_the_unanswered)
{
	struct side waiting[3];
	DAT_CR_HANDLE cr;

	setenv("DAPL_CR_BACKLOG", "3", 1);
	open_pair();
	server.cr_evd = new_evd(&server, 2, DAT_EVD_CR_FLAG);
	for (int i = 0; i < 3; i++) {
		waiting[i] = sibling(&client);
		cr = request_connection(&waiting[i], &server);
	}
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);

	/* Answering frees a place, even if the requester has given up. */
	CHECK_OK(dat_ep_free(waiting[2].ep));
	CHECK_OK(dat_cr_reject(cr, 0, NULL));
	CHECK_OK(dat_ep_reset(client.ep));
	connect_sides(&client, &server);
}
