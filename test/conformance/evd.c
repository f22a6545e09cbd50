/* Event dispatchers: their length, their streams, overflow, resizing and freeing. */
#include "test/conformance/conformance.h"

static DAT_EVD_HANDLE open_with_software_evd(DAT_COUNT length)
{
	open_bare(&client);
	return new_evd(&client, length, DAT_EVD_SOFTWARE_FLAG);
}

TEST(evd, query_tells_what_was_asked)
{
	const DAT_EVD_FLAGS flags = DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG | DAT_EVD_CR_FLAG;
	DAT_EVD_PARAM param;

	open_bare(&client);
	param = query_evd(new_evd(&client, 100, flags));
	CHECK_EQ(param.ia_handle, client.ia);
	CHECK_EQ(param.evd_qlen, 100);
	CHECK_EQ(param.evd_flags, flags);
	CHECK_EQ(param.cno_handle, NULL);
	CHECK_EQ(param.evd_state & 0xf, DAT_EVD_STATE_ENABLED | DAT_EVD_STATE_WAITABLE);
	CHECK_EQ(query_evd(new_evd(&client, 8, DAT_EVD_DEFAULT_FLAG)).evd_flags,
		 DAT_EVD_DEFAULT_FLAG);
}

TEST(evd, create_refuses_bad_arguments)
{
	DAT_EVD_HANDLE evd = NULL;

	open_bare(&client);
	CHECK_BAD_ARG(dat_evd_create(client.ia, 0, NULL, DAT_EVD_DTO_FLAG, &evd), 2);
	CHECK_BAD_ARG(dat_evd_create(client.ia, -1, NULL, DAT_EVD_DTO_FLAG, &evd), 2);
	if (client.limits.max_evd_qlen < INT32_MAX)
		CHECK_ERROR(dat_evd_create(client.ia, client.limits.max_evd_qlen + 1, NULL,
					   DAT_EVD_DTO_FLAG, &evd),
			    DAT_INSUFFICIENT_RESOURCES);
	CHECK_ERROR(dat_evd_create(client.ia, 8, client.async_evd, DAT_EVD_DTO_FLAG, &evd),
		    DAT_INVALID_HANDLE);
	CHECK_BAD_ARG(dat_evd_create(client.ia, 8, NULL, DAT_EVD_DTO_FLAG | 0x4000, &evd), 4);
	CHECK_EQ(evd, NULL);
	dismantle_side(&client);
}

TEST(evd, holds_exactly_its_length)
{
	static const int lengths[] = { 1, 255, 256, 257 };

	open_bare(&client);
	for (int i = 0; i < COUNT_OF(lengths); i++) {
		DAT_EVD_HANDLE evd =
			new_evd(&client, lengths[i], DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DTO_FLAG);

		CHECK_EQ(query_evd(evd).evd_qlen, lengths[i]);
		for (int n = 0; n < lengths[i]; n++)
			post_software_event(evd, n);
		CHECK_ERROR(try_software_event(evd, 0), DAT_QUEUE_FULL);
		CHECK_OK(dat_evd_resize(evd, lengths[i]));
		for (int n = 0; n < lengths[i]; n++)
			expect_software_event(evd, n);
		expect_empty(evd);
	}
	expect_empty(client.async_evd);
}

TEST(evd, empty_is_a_bare_queue_empty)
{
	open_side(&client);
	expect_empty(client.recv_evd);
	expect_empty(client.connect_evd);
	expect_empty(client.cr_evd);
	CHECK_BAD_ARG(dat_evd_dequeue(client.recv_evd, NULL), 2);
}

TEST(evd, post_se_takes_only_software_events)
{
	DAT_EVD_HANDLE evd = open_with_software_evd(4);

	CHECK_BAD_ARG(dat_evd_post_se(evd, NULL), 2);
	CHECK_BAD_ARG(
		dat_evd_post_se(evd, &(DAT_EVENT){ .event_number = DAT_DTO_COMPLETION_EVENT }), 2);
	CHECK_ERROR(try_software_event(new_evd(&client, 4, DAT_EVD_DTO_FLAG), 1),
		    DAT_INVALID_HANDLE);
	expect_empty(evd);
}

TEST(evd, one_takes_every_stream_in_order)
{
	open_pair();
	server.cr_evd = server.connect_evd = server.recv_evd = server.request_evd =
		new_evd(&server, 8, DAT_EVD_DEFAULT_FLAG | DAT_EVD_SOFTWARE_FLAG);
	replace_ep(&server, NULL);
	post_recv(&server, 0, 8, 1);
	post_recv(&server, 0, 8, 2);
	CHECK_OK(dat_cr_accept(request_connection(&client, &server), server.ep, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	post_send(&client, 0, 8, 3);
	expect_request(&client, 3, 8);
	AWAIT(count_events(server.recv_evd) == 2);
	post_software_event(server.recv_evd, 4);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));

	expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_receive(&server, 1, 8);
	expect_software_event(server.recv_evd, 4);
	expect_status(server.recv_evd, 2, DAT_DTO_ERR_FLUSHED);
	expect_connection(&server, DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(evd, of_length_one_loses_no_completion)
{
	struct side active[3], passive[3];

	open_pair();
	client.request_evd = new_evd(&client, 1, DAT_EVD_DTO_FLAG);
	server.recv_evd = new_evd(&server, 1, DAT_EVD_DTO_FLAG);
	for (int i = 0; i < 3; i++) {
		active[i] = sibling(&client);
		passive[i] = sibling(&server);
		connect_sides(&active[i], &passive[i]);
	}
	for (int n = 0; n < 48; n++) {
		post_recv(&passive[n % 3], 0, 8, n);
		post_send(&active[n % 3], 0, 8, n);
	}
	for (int which = 0; which < 2; which++) {
		uint64_t seen = 0;

		for (int n = 0; n < 48; n++) {
			DAT_EVENT event = next_event(which ? server.recv_evd : client.request_evd);

			CHECK_EQ(event.event_data.dto_completion_event_data.status,
				 DAT_DTO_SUCCESS);
			seen |= 1ULL
				<< event.event_data.dto_completion_event_data.user_cookie.as_64;
		}
		CHECK_EQ(seen, (1ULL << 48) - 1);
	}
	expect_empty(client.async_evd);
	expect_empty(server.async_evd);
}

TEST(evd, overflow_is_reported_once_and_loses_nothing)
{
	struct side active[3];

	open_pair();
	client.connect_evd = new_evd(&client, 1, DAT_EVD_CONNECTION_FLAG);
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 3; i++) {
			active[i] = sibling(&client);
			CHECK_OK(dat_cr_reject(request_connection(&active[i], &server), 0, NULL));
			AWAIT(ep_state(active[i].ep) == DAT_EP_STATE_DISCONNECTED);
		}
		expect_async(&client, DAT_ASYNC_ERROR_EVD_OVERFLOW, client.connect_evd,
			     DAT_EVD_OVERFLOW_ERROR);
		expect_empty(client.async_evd);
		for (int i = 0; i < 3; i++)
			expect_connection(&active[i], DAT_CONNECTION_EVENT_PEER_REJECTED);
	}
}

TEST(evd, resize_keeps_queued_events)
{
	DAT_EVD_HANDLE evd = open_with_software_evd(4);

	/* Wraps round the end of any ring first. */
	for (int n = 0; n < 7; n++) {
		post_software_event(evd, n);
		if (n < 3)
			expect_software_event(evd, n);
	}
	CHECK_OK(dat_evd_resize(evd, 5000));
	CHECK_EQ(query_evd(evd).evd_qlen, 5000);
	post_software_event(evd, 7);
	CHECK_ERROR(dat_evd_resize(evd, 4), DAT_INVALID_STATE);
	CHECK_BAD_ARG(dat_evd_resize(evd, 0), 2);
	CHECK_EQ(query_evd(evd).evd_qlen, 5000);
	CHECK_OK(dat_evd_resize(evd, 5));
	CHECK_ERROR(try_software_event(evd, 0), DAT_QUEUE_FULL);
	for (int n = 3; n < 8; n++)
		expect_software_event(evd, n);
}

TEST(evd, resize_past_the_limit_is_refused)
{
	DAT_EVD_HANDLE evd = open_with_software_evd(4);

	if (client.limits.max_evd_qlen == INT32_MAX)
		exclude("the adapter has no limit");
	CHECK_ERROR(dat_evd_resize(evd, client.limits.max_evd_qlen + 1),
		    DAT_INSUFFICIENT_RESOURCES);
	CHECK_EQ(query_evd(evd).evd_qlen, 4);
}

TEST(evd, resize_keeps_completions)
{
	open_connected();
	for (int n = 0; n < 8; n++) {
		post_recv(&server, 0, 8, n);
		post_send(&client, 0, 8, n);
		expect_request(&client, n, 8);
		if (n == 4)
			CHECK_OK(dat_evd_resize(server.recv_evd, 714));
	}
	AWAIT(count_events(server.recv_evd) == 8);
	CHECK_ERROR(dat_evd_resize(server.recv_evd, 7), DAT_INVALID_STATE);
	CHECK_OK(dat_evd_resize(server.recv_evd, 8));
	for (int n = 0; n < 8; n++)
		expect_receive(&server, n, 8);
	check_connected(&client, &server);
}

TEST(evd, resize_while_listening_keeps_the_request)
{
	open_pair();
	start_listening(&server);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	AWAIT(count_events(server.cr_evd) == 1);
	CHECK_OK(dat_evd_resize(server.cr_evd, 512));
	accept_connection(expect_cr(&server), &client, &server);
}

TEST(evd, is_busy_while_in_use)
{
	open_side(&client);
	start_listening(&client);
	CHECK_SUBTYPE(dat_evd_free(client.recv_evd), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_EVD_IN_USE);
	CHECK_ERROR(dat_evd_free(client.request_evd), DAT_INVALID_STATE);
	CHECK_ERROR(dat_evd_free(client.connect_evd), DAT_INVALID_STATE);
	CHECK_ERROR(dat_evd_free(client.cr_evd), DAT_INVALID_STATE);
	CHECK_ERROR(dat_evd_free(client.async_evd), DAT_INVALID_STATE);
	dismantle_side(&client);
}

TEST(evd, free_discards_queued_events)
{
	DAT_EVD_HANDLE evd;

	open_connected();
	evd = new_evd(&server, 4, DAT_EVD_SOFTWARE_FLAG);
	post_software_event(evd, 1);
	CHECK_OK(dat_evd_free(evd));
	post_recv(&server, 0, 8, 1);
	post_recv(&server, 0, 8, 2);
	post_send(&client, 0, 8, 3);
	AWAIT(count_events(server.recv_evd) == 1);
	dismantle_side(&server);
	dismantle_side(&client);
}

TEST(evd, free_refuses_unread_requests)
{
	open_pair();
	start_listening(&server);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	AWAIT(count_events(server.cr_evd) == 1);
	CHECK_OK(dat_psp_free(server.psp));
	CHECK_OK(dat_evd_free(server.cr_evd));
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}
