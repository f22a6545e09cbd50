/* The consumer's data in connects, accepts and rejects. */
#include <string.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

static uint8_t data[2000];

/* The library must copy the data during the call. */
static void *pattern(int size, unsigned seed)
{
	fill(data, size, seed);
	return data;
}

static void spoil(void)
{
	memset(data, 0xee, sizeof(data));
}

static DAT_CR_HANDLE request_with(int size)
{
	DAT_CR_PARAM param;
	DAT_EVENT event;

	start_listening(&server);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, size, pattern(size, size)));
	spoil();
	event = expect_event(server.cr_evd, DAT_CONNECTION_REQUEST_EVENT);
	CHECK_EQ(event.event_data.cr_arrival_event_data.truncate_flag, DAT_FALSE);
	param = query_cr(event.event_data.cr_arrival_event_data.cr_handle);
	CHECK_EQ(param.private_data_size, size);
	check_filled(param.private_data, size, size);
	return event.event_data.cr_arrival_event_data.cr_handle;
}

static void expect_answer(unsigned number, int size, unsigned seed)
{
	DAT_CONNECTION_EVENT_DATA answer = expect_connection(&client, number);

	CHECK_EQ(answer.private_data_size, size);
	check_filled(answer.private_data, size, seed);
}

TEST(private_data, every_length_in_connect_and_accept)
{
	open_pair();
	for (int size = 0; size <= PRIVATE_DATA_MAX; size++) {
		int reply = PRIVATE_DATA_MAX - size;
		DAT_CR_HANDLE cr = request_with(size);

		CHECK_OK(dat_cr_accept(cr, server.ep, reply, pattern(reply, 100 + size)));
		spoil();
		expect_answer(DAT_CONNECTION_EVENT_ESTABLISHED, reply, 100 + size);
		/* MVAPICH2 tells the two sides apart by this. */
		CHECK_EQ(expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED)
				 .private_data_size,
			 0);
		disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
		CHECK_OK(dat_ep_reset(client.ep));
		CHECK_OK(dat_ep_reset(server.ep));
	}
}

TEST(private_data, every_length_in_reject)
{
	open_pair();
	for (int size = 0; size <= PRIVATE_DATA_MAX; size++) {
		DAT_CR_HANDLE cr = request_with(4);

		CHECK_OK(dat_cr_reject(cr, size, pattern(size, size)));
		spoil();
		expect_answer(DAT_CONNECTION_EVENT_PEER_REJECTED, size, size);
		CHECK_OK(dat_ep_reset(client.ep));
	}
}

TEST(private_data, zeros_keep_their_length)
{
	static const int sizes[] = { 1, 52, 53, 56, 64 };

	open_pair();
	start_listening(&server);
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		DAT_CR_HANDLE cr;

		CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, sizes[i], data));
		cr = expect_cr(&server);
		CHECK_EQ(query_cr(cr).private_data_size, sizes[i]);
		check_zero(query_cr(cr).private_data, sizes[i]);
		CHECK_OK(dat_cr_reject(cr, sizes[i], data));
		CHECK_EQ(expect_connection(&client, DAT_CONNECTION_EVENT_PEER_REJECTED)
				 .private_data_size,
			 sizes[i]);
		CHECK_OK(dat_ep_reset(client.ep));
	}
}

TEST(private_data, bad_sizes_are_refused_and_change_nothing)
{
	int sizes[] = { -1, 0, sizeof(data) };
	struct side idle;
	DAT_CR_HANDLE cr;

	open_pair();
	sizes[1] = PRIVATE_DATA_MAX + 1;
	idle = sibling(&client);
	cr = request_with(8);
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		CHECK_BAD_ARG(try_connect(&idle, &server, 0, sizes[i], data), 5);
		CHECK_BAD_ARG(dat_cr_accept(cr, server.ep, sizes[i], data), 3);
		CHECK_BAD_ARG(dat_cr_reject(cr, sizes[i], data), 2);
	}
	CHECK_BAD_ARG(try_connect(&idle, &server, 0, 1, NULL), 6);
	CHECK_BAD_ARG(dat_cr_accept(cr, server.ep, 1, NULL), 4);
	CHECK_BAD_ARG(dat_cr_reject(cr, 1, NULL), 3);
	CHECK_EQ(ep_state(idle.ep), DAT_EP_STATE_UNCONNECTED);
	accept_connection(cr, &client, &server);
}

TEST(private_data, request_s_buffer_can_be_edited_and_accepted)
{
	DAT_CR_PARAM param;
	DAT_CR_HANDLE cr;

	open_pair();
	cr = request_with(48);
	/* As dtest does, with the mask of another call. */
	CHECK_OK(dat_cr_query(cr, (DAT_CR_PARAM_MASK)DAT_CSP_FIELD_ALL, &param));
	fill(param.private_data, 48, 9);
	CHECK_OK(dat_cr_accept(cr, server.ep, 48, param.private_data));
	expect_answer(DAT_CONNECTION_EVENT_ESTABLISHED, 48, 9);
}

TEST(private_data, of_established_lasts_past_the_disconnect)
{
	DAT_CONNECTION_EVENT_DATA answer;
	DAT_CR_HANDLE cr;

	open_pair();
	cr = request_with(0);
	CHECK_OK(dat_cr_accept(cr, server.ep, 30, pattern(30, 1)));
	answer = expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
	check_connected(&client, &server);
	disconnect_sides(&server, &client, DAT_CLOSE_ABRUPT_FLAG);
	check_filled(answer.private_data, 30, 1);
}

TEST(private_data, long_requests_at_once_are_not_mixed_up)
{
	unsigned seen = 0;

	open_pair();
	start_listening(&server);
	for (int size = 53; size <= PRIVATE_DATA_MAX; size++) {
		struct side active = sibling(&client);

		CHECK_OK(try_connect(&active, &server, 0, size, pattern(size, size)));
	}
	for (int size = 53; size <= PRIVATE_DATA_MAX; size++) {
		DAT_CR_PARAM param = query_cr(expect_cr(&server));

		check_filled(param.private_data, param.private_data_size, param.private_data_size);
		seen |= 1U << (param.private_data_size - 53);
	}
	CHECK_EQ(seen, (1U << (PRIVATE_DATA_MAX - 52)) - 1);
}

TEST(private_data, long_request_to_no_listener_is_a_non_peer_reject)
{
	open_pair();
	server.qualifier = free_qualifier(&server);
	for (int size = 56; size <= PRIVATE_DATA_MAX; size += 8) {
		CHECK_OK(try_connect(&client, &server, 0, size, data));
		expect_answer(DAT_CONNECTION_EVENT_NON_PEER_REJECTED, 0, 0);
		CHECK_OK(dat_ep_reset(client.ep));
	}
}

/* On rdmacm, the delays put the start of listening before, between and after a request's legs. */
TEST(private_data, keeps_its_length_if_the_listener_starts_late)
{
	int arrived = 0;

	open_pair();
	server.qualifier = free_qualifier(&server);
	for (int round = 0; round <= 60; round++) {
		int size = 53 + round % 3;
		DAT_EVENT event;

		/* On one host, scm has its refusal before the call returns. */
		if (round < 60)
			CHECK_OK(try_connect(&client, &server, 0, size, pattern(size, size)));
		usleep(round * 100);
		CHECK_OK(
			dat_psp_create(server.ia, server.qualifier, server.cr_evd, 0, &server.psp));
		if (round == 60)
			CHECK_OK(try_connect(&client, &server, 0, size, pattern(size, size)));
		while (dat_evd_wait(client.connect_evd, 1000, 1, &event, &(DAT_COUNT){ 0 })) {
			DAT_CR_HANDLE cr;

			if (!count_events(server.cr_evd))
				continue;
			cr = expect_cr(&server);
			CHECK_EQ(query_cr(cr).private_data_size, size);
			check_filled(query_cr(cr).private_data, size, size);
			CHECK_OK(dat_cr_reject(cr, 0, NULL));
			arrived++;
		}
		CHECK_OK(dat_psp_free(server.psp));
		CHECK_OK(dat_ep_reset(client.ep));
	}
	CHECK_AT_LEAST(arrived, 1);
}

TEST(private_data, long_request_can_be_aborted_at_once)
{
	open_pair();
	start_listening(&server);
	CHECK_OK(try_connect(&client, &server, 0, PRIVATE_DATA_MAX, data));
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_answer(DAT_CONNECTION_EVENT_DISCONNECTED, 0, 0);
	expect_quiet(client.connect_evd);
}
