/* The active side: connecting, and each way in which an attempt can end. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

static DAT_RETURN connect_with(void *address, DAT_QOS qos, DAT_CONNECT_FLAGS flags)
{
	return dat_ep_connect(client.ep, address, server.qualifier, DAT_TIMEOUT_INFINITE, 0, NULL,
			      qos, flags);
}

/* The attempt has one outcome, which flushes a receive, and the endpoint can then start afresh. */
static void expect_failure_then_reuse(unsigned number)
{
	expect_connection(&client, number);
	CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_DISCONNECTED);
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_quiet(client.connect_evd);
	CHECK_OK(dat_ep_reset(client.ep));
	CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_UNCONNECTED);
	connect_sides(&client, &server);
	check_connected(&client, &server);
}

TEST(connect, goes_through_its_states_with_no_call)
{
	DAT_CR_HANDLE cr;

	open_pair();
	cr = request_connection(&client, &server);
	CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_UNCONNECTED);
	CHECK_OK(dat_cr_accept(cr, server.ep, 0, NULL));
	/* The client makes no call until the server is connected. */
	AWAIT(ep_state(server.ep) == DAT_EP_STATE_CONNECTED);
	AWAIT(ep_state(client.ep) == DAT_EP_STATE_CONNECTED);
	expect_queued(server.connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_queued(client.connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
}

TEST(connect, both_ends_know_both_addresses)
{
	DAT_EP_PARAM active, passive;
	DAT_PORT_QUAL requester;
	DAT_CR_HANDLE cr;

	open_pair();
	cr = request_connection(&client, &server);
	check_same_host(query_cr(cr).remote_ia_address_ptr, &client.address);
	requester = query_cr(cr).remote_port_qual;
	accept_connection(cr, &client, &server);
	active = query_ep(client.ep);
	passive = query_ep(server.ep);
	check_same_host(active.local_ia_address_ptr, &client.address);
	check_same_host(active.remote_ia_address_ptr, &server.address);
	check_same_host(passive.local_ia_address_ptr, &server.address);
	check_same_host(passive.remote_ia_address_ptr, &client.address);
	CHECK_EQ(active.remote_port_qual, server.qualifier);
	CHECK_EQ(passive.local_port_qual, server.qualifier);
	CHECK(requester != 0);
	CHECK_EQ(active.local_port_qual, requester);
	CHECK_EQ(passive.remote_port_qual, requester);
}

TEST(connect, to_its_own_ia)
{
	struct side other;

	open_side(&client);
	other = sibling(&client);
	other.connect_evd = new_evd(&client, 8, DAT_EVD_CONNECTION_FLAG);
	other.buffer = new_buffer(&client, 4 * KIB, DAT_MEM_PRIV_ALL_FLAG);
	replace_ep(&other, NULL);
	connect_sides(&client, &other);
	check_connected(&client, &other);
}

TEST(connect, reads_sixteen_bytes_of_address_and_ignores_the_port)
{
	const size_t page = (size_t)getpagesize();
	char *pages = shared_memory(2 * page);
	struct sockaddr_in *address = (struct sockaddr_in *)(pages + page) - 1;

	CHECK_EQ(mprotect(pages + page, page, PROT_NONE), 0);
	open_pair();
	if (!on_ucm(&client))
		need_ipv4_address();
	start_listening(&server);
	*address = server.address.v4;
	/* On ucm it is the LID. */
	if (!on_ucm(&client))
		address->sin_port = htons((uint16_t)(server.qualifier + 1));
	CHECK_OK(connect_with(address, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	CHECK_EQ(munmap(pages, page), 0);
	accept_connection(expect_cr(&server), &client, &server);
}

TEST(connect, survives_a_port_written_into_the_ia_address)
{
	open_pair();
	need_ipv4_address();
	/* Open MPI does this. */
	((struct sockaddr_in *)client.limits.ia_address_ptr)->sin_port = htons(1);
	((struct sockaddr_in *)server.limits.ia_address_ptr)->sin_port = htons(2);
	connect_sides(&client, &server);
	check_connected(&client, &server);
}

TEST(connect, refused_call_changes_nothing)
{
	struct sockaddr_in wildcard = { .sin_family = AF_INET };
	struct sockaddr_in6 other_family = { .sin6_family = AF_INET6,
					     .sin6_addr = in6addr_loopback };
	struct sockaddr unknown = { .sa_family = AF_UNIX };

	open_pair();
	if (!on_ucm(&client))
		need_ipv4_address();
	start_listening(&server);
	post_recv(&client, 0, 8, 1);
	CHECK_ERROR(connect_with(NULL, 0, 0), DAT_INVALID_PARAMETER);
	CHECK_ERROR(connect_with(&wildcard, 0, 0), DAT_INVALID_ADDRESS);
	CHECK_ERROR(connect_with(&other_family, 0, 0), DAT_INVALID_ADDRESS);
	CHECK_ERROR(connect_with(&unknown, 0, 0), DAT_INVALID_ADDRESS);
	CHECK_ERROR(connect_with(&server.address, DAT_QOS_LOW_LATENCY, 0), DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(connect_with(&server.address, 0, DAT_CONNECT_MULTIPATH_REQUIRED_FLAG),
		    DAT_MODEL_NOT_SUPPORTED);
	CHECK_BAD_ARG(connect_with(&server.address, 0, 0x40), 8);
	CHECK_BAD_ARG(dat_ep_connect(client.ep, &server.address.any, 0, 0, 0, NULL, 0, 0), 3);
	CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_UNCONNECTED);

	CHECK_OK(connect_with(&server.address, 0, DAT_CONNECT_MULTIPATH_FLAG));
	accept_connection(expect_cr(&server), &client, &server);
	post_recv(&server, 0, 8, 2);
	post_send(&client, 0, 8, 3);
	expect_receive(&server, 2, 8);
	post_send(&server, 0, 8, 4);
	expect_receive(&client, 1, 8);
}

TEST(connect, needs_an_unconnected_endpoint)
{
	DAT_CR_HANDLE cr;

	open_pair();
	cr = request_connection(&client, &server);
	CHECK_SUBTYPE(try_connect(&client, &server, 0, 0, NULL), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_EP_ACTCONNPENDING);
	CHECK_ERROR(dat_ep_reset(client.ep), DAT_INVALID_STATE);
	accept_connection(cr, &client, &server);
	CHECK_SUBTYPE(try_connect(&client, &server, 0, 0, NULL), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_EP_CONNECTED);
	CHECK_ERROR(dat_ep_reset(client.ep), DAT_INVALID_STATE);
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_SUBTYPE(try_connect(&client, &server, 0, 0, NULL), DAT_INVALID_STATE,
		      DAT_INVALID_STATE_EP_DISCONNECTED);
}

TEST(connect, no_listener_is_a_non_peer_reject)
{
	open_pair();
	server.qualifier = free_qualifier(&server);
	post_recv(&client, 0, 8, 1);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_failure_then_reuse(DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

TEST(connect, consumer_s_reject_is_a_peer_reject)
{
	open_pair();
	post_recv(&client, 0, 8, 1);
	CHECK_OK(dat_cr_reject(request_connection(&client, &server), 0, NULL));
	expect_failure_then_reuse(DAT_CONNECTION_EVENT_PEER_REJECTED);
}

/* Leaves a request of the client's unanswered until it has timed out. */
static DAT_CR_HANDLE let_time_out(void)
{
	DAT_CR_HANDLE cr = request_connection(&client, &server);
	int64_t began = now_us();
	DAT_TIMEOUT timeout;

	/* Long enough for the request to arrive, on a machine of any speed. */
	CHECK_OK(dat_cr_reject(cr, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_PEER_REJECTED);
	CHECK_OK(dat_ep_reset(client.ep));
	timeout = (DAT_TIMEOUT)(300000 + 20 * (now_us() - began));

	post_recv(&client, 0, 8, 1);
	began = now_us();
	CHECK_OK(try_connect(&client, &server, timeout, 0, NULL));
	cr = expect_cr(&server);
	AWAIT(ep_state(client.ep) == DAT_EP_STATE_DISCONNECTED);
	check_timed_out(began, timeout);
	return cr;
}

TEST(connect, times_out_and_logs_the_peer_and_the_stage)
{
	char host[INET_ADDRSTRLEN];
	const char *log;

	open_pair();
	if (on_ucm(&client)) {
		snprintf(host, sizeof(host), "lid=%#x", ntohs(server.address.v6.sin6_port));
	} else {
		need_ipv4_address();
		inet_ntop(AF_INET, &server.address.v4.sin_addr, host, sizeof(host));
	}
	start_listening(&server);
	begin_capture(STDERR_FILENO);
	let_time_out();
	log = end_capture();
	CHECK_EQ(count_lines(log), 1);
	CHECK_CONTAINS(log, "TIMED_OUT");
	CHECK_CONTAINS(log, host);
	CHECK_CONTAINS(log, "while waiting for");
	expect_failure_then_reuse(DAT_CONNECTION_EVENT_TIMED_OUT);
}

/* An iWARP requester cannot withdraw, so there the connection is made and then ends at once. */
static void expect_stale_accept(void)
{
	DAT_EVENT event = next_event(server.connect_evd);

	if (on_fabric("iWARP") && event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED)
		expect_connection_end(&server);
	else
		CHECK_EQ(event.event_number, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
	CHECK_EQ(event.event_data.connect_event_data.ep_handle, server.ep);
}

TEST(connect, accept_after_the_timeout_fails)
{
	DAT_CR_HANDLE cr;

	open_pair();
	cr = let_time_out();
	post_recv(&server, 0, 8, 2);
	CHECK_OK(dat_cr_accept(cr, server.ep, 0, NULL));
	expect_stale_accept();
	expect_status(server.recv_evd, 2, DAT_DTO_ERR_FLUSHED);
	CHECK_OK(dat_ep_reset(server.ep));
	expect_failure_then_reuse(DAT_CONNECTION_EVENT_TIMED_OUT);
}

TEST(connect, timeout_of_zero_or_past_two_to_the_31_is_patient)
{
	static const DAT_TIMEOUT timeouts[] = { 0, 0x80000001 };

	open_pair();
	start_listening(&server);
	for (int i = 0; i < COUNT_OF(timeouts); i++) {
		struct side active = sibling(&client), passive = sibling(&server);

		CHECK_OK(try_connect(&active, &passive, timeouts[i], 0, NULL));
		expect_quiet(client.connect_evd);
		accept_connection(expect_cr(&passive), &active, &passive);
	}
}

TEST(connect, abort_gives_one_event_and_cancels_the_timer)
{
	DAT_EVENT event;
	DAT_COUNT more;

	open_pair();
	start_listening(&server);
	CHECK_OK(try_connect(&client, &server, 300000, 0, NULL));
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_queued(client.connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	CHECK_OK(dat_ep_reset(client.ep));
	CHECK_RETURN(dat_evd_wait(client.connect_evd, 350000, 1, &event, &more),
		     DAT_TIMEOUT_EXPIRED);
	CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_UNCONNECTED);
}

TEST(connect, abort_leaves_a_request_that_cannot_be_accepted)
{
	DAT_CR_HANDLE cr;

	open_pair();
	post_recv(&client, 0, 8, 1);
	cr = request_connection(&client, &server);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));
	CHECK_OK(dat_cr_accept(cr, server.ep, 0, NULL));
	expect_stale_accept();
	CHECK_OK(dat_ep_reset(server.ep));
	expect_failure_then_reuse(DAT_CONNECTION_EVENT_DISCONNECTED);
}

TEST(connect, free_while_connecting_leaves_no_event)
{
	DAT_CR_HANDLE cr;

	open_pair();
	cr = request_connection(&client, &server);
	CHECK_OK(dat_ep_free(client.ep));
	CHECK_OK(dat_cr_reject(cr, 0, NULL));
	expect_quiet(client.connect_evd);
	client.ep = NULL;
	dismantle_side(&client);
}

TEST(connect, dup_reaches_the_same_service)
{
	struct side active, passive;
	DAT_CR_HANDLE cr;

	open_pair();
	active = sibling(&client);
	CHECK_ERROR(dat_ep_dup_connect(active.ep, client.ep, 0, 0, NULL, 0), DAT_INVALID_STATE);
	connect_sides(&client, &server);
	passive = sibling(&server);
	CHECK_ERROR(dat_ep_dup_connect(active.ep, client.ep, 0, 0, NULL, DAT_QOS_PREMIUM),
		    DAT_MODEL_NOT_SUPPORTED);
	CHECK_BAD_ARG(dat_ep_dup_connect(active.ep, client.ep, 0, PRIVATE_DATA_MAX + 1,
					 client.buffer.bytes, 0),
		      4);
	CHECK_OK(dat_ep_dup_connect(active.ep, client.ep, DAT_TIMEOUT_INFINITE, 3, "dup", 0));
	cr = expect_cr(&server);
	CHECK_EQ(query_cr(cr).private_data_size, 3);
	CHECK_BYTES(query_cr(cr).private_data, "dup", 3);
	accept_connection(cr, &active, &passive);
	check_connected(&active, &passive);
	check_connected(&client, &server);
}

TEST(connect, storm_at_a_slow_acceptor_all_succeed)
{
	enum {
		STORM = 100
	};
	struct side active[STORM];
	int established = 0;

	open_pair();
	CHECK_OK(dat_evd_resize(server.cr_evd, STORM + 1));
	CHECK_OK(dat_evd_resize(server.connect_evd, STORM));
	CHECK_OK(dat_evd_resize(client.connect_evd, STORM));
	start_listening(&server);
	for (int i = 0; i < STORM; i++) {
		active[i] = sibling(&client);
		CHECK_OK(try_connect(&active[i], &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	}
	AWAIT(count_events(server.cr_evd) == STORM);
	for (int i = 0; i < STORM; i++)
		CHECK_OK(dat_cr_accept(expect_cr(&server), new_ep(&server, NULL), 0, NULL));
	for (int i = 0; i < STORM; i++) {
		expect_event(server.connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
		expect_event(client.connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	}
	for (int i = 0; i < STORM; i++)
		established += ep_state(active[i].ep) == DAT_EP_STATE_CONNECTED;
	CHECK_EQ(established, STORM);
	expect_empty(server.async_evd);
}

TEST(connect, idle_connection_outlasts_the_peer_timeout)
{
	DAT_EVENT event;
	DAT_COUNT more;

	setenv("DAPL_PEER_TIMEOUT_MS", "400", 1);
	open_connected();
	CHECK_RETURN(dat_evd_wait(client.connect_evd, 600000, 1, &event, &more),
		     DAT_TIMEOUT_EXPIRED);
	expect_empty(client.request_evd);
	check_connected(&client, &server);
}

TEST(connect, established_comes_before_the_first_completion)
{
	open_pair();
	server.connect_evd = server.recv_evd =
		new_evd(&server, 8, DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG);
	for (int round = 0; round < 20; round++) {
		replace_ep(&client, NULL);
		replace_ep(&server, NULL);
		post_recv(&server, 0, 8, 1);
		CHECK_OK(dat_cr_accept(request_connection(&client, &server), server.ep, 0, NULL));
		expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
		post_send(&client, 0, 8, 2);
		expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
		expect_receive(&server, 1, 8);
		expect_request(&client, 2, 8);
	}
}
