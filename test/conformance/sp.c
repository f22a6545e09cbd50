/* Service points: public, reserved and common. */
#include <unistd.h>

#include "test/conformance/conformance.h"

static DAT_RETURN try_psp(struct side *side, DAT_CONN_QUAL qualifier, DAT_PSP_FLAGS flags)
{
	side->qualifier = qualifier;
	return dat_psp_create(side->ia, qualifier, side->cr_evd, flags, &side->psp);
}

static DAT_CR_ARRIVAL_EVENT_DATA expect_arrival(DAT_HANDLE sp)
{
	DAT_CR_ARRIVAL_EVENT_DATA arrival =
		expect_event(server.cr_evd, DAT_CONNECTION_REQUEST_EVENT)
			.event_data.cr_arrival_event_data;

	CHECK_EQ(arrival.sp_handle.psp_handle, sp);
	CHECK_EQ(arrival.conn_qual, server.qualifier);
	check_same_host(arrival.local_ia_address_ptr, &server.address);
	return arrival;
}

static DAT_CR_HANDLE request_at(DAT_HANDLE sp)
{
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	return expect_arrival(sp).cr_handle;
}

static void expect_no_listener(void)
{
	struct side late = sibling(&client);

	CHECK_OK(try_connect(&late, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_connection(&late, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

TEST(psp, query_and_request_name_it)
{
	DAT_PSP_PARAM param;

	open_pair();
	CHECK_OK(try_psp(&server, free_qualifier(&server), DAT_PSP_CONSUMER_FLAG));
	CHECK_OK(dat_psp_query(server.psp, DAT_PSP_FIELD_ALL, &param));
	CHECK_EQ(param.ia_handle, server.ia);
	CHECK_EQ(param.conn_qual, server.qualifier);
	CHECK_EQ(param.evd_handle, server.cr_evd);
	CHECK_EQ(param.psp_flags, DAT_PSP_CONSUMER_FLAG);
	CHECK_EQ(query_cr(request_at(server.psp)).local_ep_handle, NULL);
}

TEST(psp, any_picks_distinct_unprivileged_qualifiers)
{
	DAT_PSP_PARAM param;

	open_pair();
	start_listening(&client);
	start_listening(&server);
	CHECK(client.qualifier != server.qualifier);
	CHECK_AT_LEAST(server.qualifier, 1024);
	CHECK_AT_MOST(server.qualifier, 65535);
	CHECK_OK(dat_psp_query(server.psp, DAT_PSP_FIELD_ALL, &param));
	CHECK_EQ(param.conn_qual, server.qualifier);
}

TEST(psp, refused_create_leaves_nothing)
{
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;

	open_side(&server);
	qualifier = free_qualifier(&server);
	CHECK_BAD_ARG(try_psp(&server, 0, DAT_PSP_CONSUMER_FLAG), 2);
	CHECK_BAD_ARG(try_psp(&server, qualifier, 7), 4);
	CHECK_SUBTYPE(dat_psp_create(server.ia, qualifier, server.recv_evd, 0, &psp),
		      DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_CR);
	CHECK_ERROR(dat_psp_create(server.ia, qualifier, NULL, 0, &psp), DAT_INVALID_HANDLE);
	CHECK_BAD_ARG(dat_psp_create_any(server.ia, &qualifier, server.cr_evd, 7, &psp), 4);
	CHECK_OK(try_psp(&server, qualifier, DAT_PSP_CONSUMER_FLAG));
	dismantle_side(&server);
}

/* On ucm each process has qualifiers of its own. */
static DAT_RETURN in_another_process(void)
{
	return on_ucm(&client) ? DAT_SUCCESS : DAT_CONN_QUAL_IN_USE;
}

static void claim_the_same_qualifier(struct process parent)
{
	DAT_CONN_QUAL taken;

	open_side(&client);
	hear(parent, &taken, sizeof(taken));
	CHECK_RETURN(try_psp(&client, taken, DAT_PSP_CONSUMER_FLAG), in_another_process());
	dismantle_side(&client);
}

TEST(psp, taken_qualifier_is_a_bare_in_use)
{
	struct process rival = start_process(claim_the_same_qualifier);
	struct side same_ia;

	open_pair();
	start_listening(&server);
	same_ia = server;
	CHECK_RETURN(try_psp(&same_ia, server.qualifier, 0), DAT_CONN_QUAL_IN_USE);
	CHECK_RETURN(try_psp(&client, server.qualifier, 0), DAT_CONN_QUAL_IN_USE);
	tell(rival, &server.qualifier, sizeof(server.qualifier));
	join_process(rival);
	connect_sides(&client, &server);
}

TEST(psp, large_qualifier_is_reported_whole_and_folded_as_ofa_does)
{
	static const DAT_CONN_QUAL starts[] = { 201030, 0xaffab1e, 0xfedcba9876543210 };

	open_pair();
	for (int i = 0; i < COUNT_OF(starts); i++) {
		DAT_CONN_QUAL qualifier = starts[i];

		while (try_psp(&server, qualifier, 0) == DAT_CONN_QUAL_IN_USE)
			qualifier++;
		accept_connection(request_at(server.psp), &client, &server);
		CHECK_EQ(query_ep(client.ep).remote_port_qual, qualifier);
		CHECK_RETURN(try_psp(&client, small_twin(qualifier), 0), DAT_CONN_QUAL_IN_USE);
		client.ep = new_ep(&client, NULL);
		server.ep = new_ep(&server, NULL);
	}
}

/* On rdmacm each of these sizes has a framing of its own. */
static const int request_sizes[] = { 0, 44, 45, 52, 53, 64 };

static void request_with_each_size(DAT_CONN_QUAL qualifier)
{
	struct side target = server;
	uint8_t data[64];

	target.qualifier = qualifier;
	for (int i = 0; i < COUNT_OF(request_sizes); i++) {
		struct side active = sibling(&client), passive = sibling(&server);
		int size = request_sizes[i];
		DAT_CR_HANDLE cr;

		fill(data, size, size);
		CHECK_OK(try_connect(&active, &target, DAT_TIMEOUT_INFINITE, size, data));
		if (qualifier != server.qualifier) {
			expect_connection(&active, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
			expect_empty(server.cr_evd);
			continue;
		}
		cr = expect_cr(&server);
		CHECK_EQ(query_cr(cr).private_data_size, size);
		check_filled(query_cr(cr).private_data, size, size);
		accept_connection(cr, &active, &passive);
	}
}

TEST(psp, takes_no_request_for_another_qualifier_of_its_port)
{
	DAT_CONN_QUAL large = 201030, port;

	open_pair();
	while (try_psp(&server, large, 0) == DAT_CONN_QUAL_IN_USE)
		large++;
	port = small_twin(large);
	request_with_each_size(large_twin(large));
	request_with_each_size(port);
	request_with_each_size(large);
	CHECK_OK(dat_psp_free(server.psp));
	CHECK_OK(try_psp(&server, port, 0));
	request_with_each_size(large);
}

static void listen_with_privilege(struct process other)
{
	open_pair();
	CHECK_OK(try_psp(&server, 7, 0));
	request_with_each_size(7);
	meet(other);
	meet(other);
}

/* As a process id in a container is. */
TEST(psp, qualifier_below_1024_needs_no_privilege)
{
	struct process rival = start_process(listen_with_privilege);

	drop_right_to_low_ports();
	open_pair();
	CHECK_OK(try_psp(&server, 1023, 0));
	CHECK_RETURN(try_psp(&client, 1023, 0), DAT_CONN_QUAL_IN_USE);
	request_with_each_size(1023);
	request_with_each_size(65535);
	/* On scm, only these come to a privileged port, and the second to port 0. */
	for (int i = 0; i < 2; i++) {
		CHECK_OK(try_psp(&server, i ? 64536 : 23, 0));
		request_with_each_size(server.qualifier);
	}
	meet(rival);
	CHECK_RETURN(try_psp(&client, 7, 0), in_another_process());
	meet(rival);
	join_process(rival);
}

TEST(psp, free_stops_listening_and_keeps_connections_and_requests)
{
	struct side active, passive;
	DAT_CR_HANDLE cr;

	open_connected();
	active = sibling(&client);
	passive = sibling(&server);
	cr = request_connection(&active, &passive);
	CHECK_OK(dat_psp_free(server.psp));
	CHECK_OK(dat_evd_free(server.cr_evd));
	expect_no_listener();
	accept_connection(cr, &active, &passive);
	check_connected(&active, &passive);
	check_connected(&client, &server);
}

TEST(psp, qualifier_can_be_reused_at_once)
{
	open_pair();
	for (int i = 0; i < 4; i++) {
		connect_sides(&client, &server);
		if (i % 2)
			disconnect_sides(&server, &client, DAT_CLOSE_ABRUPT_FLAG);
		CHECK_OK(dat_psp_free(server.psp));
		CHECK_OK(try_psp(&server, server.qualifier, DAT_PSP_CONSUMER_FLAG));
		client.ep = new_ep(&client, NULL);
		server.ep = new_ep(&server, NULL);
	}
}

static DAT_CR_HANDLE request_at_provider_psp(void)
{
	open_pair();
	CHECK_OK(dat_psp_create_any(server.ia, &server.qualifier, server.cr_evd,
				    DAT_PSP_PROVIDER_FLAG, &server.psp));
	return request_at(server.psp);
}

TEST(psp, provider_makes_an_endpoint_for_the_consumer_to_complete)
{
	DAT_CR_HANDLE cr = request_at_provider_psp();
	DAT_EP_PARAM made = query_ep(query_cr(cr).local_ep_handle);

	CHECK_EQ(made.ep_state, DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING);
	CHECK_EQ(made.pz_handle, NULL);
	CHECK_EQ(made.connect_evd_handle, NULL);
	CHECK_ERROR(dat_cr_accept(cr, server.ep, 0, NULL), DAT_INVALID_HANDLE);
	CHECK_ERROR(dat_cr_accept(cr, NULL, 0, NULL), DAT_INVALID_STATE);
	adopt_ep(&server, query_cr(cr).local_ep_handle);
	CHECK_ERROR(dat_ep_free(server.ep), DAT_INVALID_STATE);
	accept_connection(cr, &client, &server);
	check_connected(&client, &server);
	CHECK_OK(dat_ep_free(server.ep));
}

TEST(psp, reject_frees_the_provider_s_endpoint)
{
	DAT_CR_HANDLE cr = request_at_provider_psp();
	DAT_EP_HANDLE made = query_cr(cr).local_ep_handle;

	CHECK_OK(dat_cr_reject(cr, 0, NULL));
	CHECK_ERROR(dat_ep_free(made), DAT_INVALID_HANDLE);
	expect_connection(&client, DAT_CONNECTION_EVENT_PEER_REJECTED);
	dismantle_side(&server);
}

static DAT_RSP_HANDLE open_with_rsp(void)
{
	DAT_RSP_HANDLE rsp;

	open_pair();
	server.qualifier = free_qualifier(&server);
	CHECK_OK(dat_rsp_create(server.ia, server.qualifier, server.ep, server.cr_evd, &rsp));
	return rsp;
}

TEST(rsp, reserves_its_endpoint_until_freed)
{
	DAT_RSP_HANDLE rsp = open_with_rsp(), second;
	DAT_RSP_PARAM param;

	CHECK_OK(dat_rsp_query(rsp, DAT_RSP_FIELD_ALL, &param));
	CHECK_EQ(param.ia_handle, server.ia);
	CHECK_EQ(param.conn_qual, server.qualifier);
	CHECK_EQ(param.evd_handle, server.cr_evd);
	CHECK_EQ(param.ep_handle, server.ep);
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_RESERVED);
	CHECK_SUBTYPE(dat_ep_free(server.ep), DAT_INVALID_STATE, DAT_INVALID_STATE_EP_RESERVED);
	CHECK_ERROR(dat_ep_disconnect(server.ep, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_STATE);
	CHECK_ERROR(try_connect(&server, &server, 0, 0, NULL), DAT_INVALID_STATE);
	CHECK_ERROR(dat_rsp_create(server.ia, free_qualifier(&server), server.ep, server.cr_evd,
				   &second),
		    DAT_INVALID_STATE);
	CHECK_OK(dat_rsp_free(rsp));
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_UNCONNECTED);
	expect_no_listener();
}

TEST(rsp, refused_create_leaves_the_endpoint_alone)
{
	DAT_RSP_HANDLE rsp;

	open_side(&server);
	start_listening(&server);
	CHECK_RETURN(dat_rsp_create(server.ia, server.qualifier, server.ep, server.cr_evd, &rsp),
		     DAT_CONN_QUAL_IN_USE);
	CHECK_BAD_ARG(dat_rsp_create(server.ia, 0, server.ep, server.cr_evd, &rsp), 2);
	CHECK_ERROR(dat_rsp_create(server.ia, 1, NULL, server.cr_evd, &rsp), DAT_INVALID_HANDLE);
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_UNCONNECTED);
	dismantle_side(&server);
}

enum {
	RACING_RECEIVES = 1000
};

static atomic_int receives_posted;

static void post_racing_receives(void *unused)
{
	(void)unused;
	for (; receives_posted < RACING_RECEIVES; receives_posted++)
		post_recv(&server, 0, 8, receives_posted);
}

TEST(rsp, accept_with_null_keeps_the_order_of_another_thread_s_receives)
{
	struct thread poster;
	DAT_CR_HANDLE cr;

	open_pair();
	if (server.limits.max_dto_per_ep < RACING_RECEIVES)
		exclude("the adapter's queues are shallower");
	server.recv_evd = new_evd(&server, RACING_RECEIVES, DAT_EVD_DTO_FLAG);
	deepen_ep(&server, RACING_RECEIVES);
	server.qualifier = free_qualifier(&server);
	CHECK_OK(
		dat_rsp_create(server.ia, server.qualifier, server.ep, server.cr_evd, &server.psp));
	cr = request_connection(&client, &server);
	start_thread(&poster, post_racing_receives, NULL);
	while (!receives_posted)
		continue;
	CHECK_OK(dat_cr_accept(cr, DAT_HANDLE_NULL, 0, NULL));
	join_thread(&poster);
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	for (int i = 0; i < RACING_RECEIVES; i++) {
		post_send(&client, 0, 8, i);
		expect_request(&client, i, 8);
		expect_receive(&server, i, 8);
	}
}

TEST(rsp, takes_one_request_and_accepts_with_null)
{
	DAT_RSP_HANDLE rsp = open_with_rsp();
	DAT_CR_HANDLE cr = request_at(rsp);

	CHECK_EQ(query_cr(cr).local_ep_handle, server.ep);
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	CHECK_ERROR(dat_ep_free(server.ep), DAT_INVALID_STATE);
	expect_no_listener();
	CHECK_ERROR(dat_cr_accept(cr, new_ep(&server, NULL), 0, NULL), DAT_INVALID_HANDLE);
	CHECK_OK(dat_cr_accept(cr, NULL, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_connection(&server, DAT_CONNECTION_EVENT_ESTABLISHED);
	CHECK_OK(dat_rsp_free(rsp));
	check_connected(&client, &server);
}

TEST(rsp, request_outlives_it)
{
	DAT_RSP_HANDLE rsp = open_with_rsp();
	DAT_CR_HANDLE cr = request_at(rsp);

	CHECK_OK(dat_rsp_free(rsp));
	accept_connection(cr, &client, &server);
}

TEST(rsp, reject_returns_the_endpoint)
{
	DAT_RSP_HANDLE rsp = open_with_rsp();

	CHECK_OK(dat_cr_reject(request_at(rsp), 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_PEER_REJECTED);
	CHECK_EQ(ep_state(server.ep), DAT_EP_STATE_UNCONNECTED);
	CHECK_OK(dat_ep_free(server.ep));
	server.ep = NULL;
	CHECK_OK(dat_rsp_free(rsp));
	dismantle_side(&server);
}

static DAT_RETURN try_csp(DAT_COMM comm, union ia_address address, DAT_CSP_HANDLE *csp)
{
	address.v4.sin_port = htons((uint16_t)server.qualifier);
	return dat_csp_create(server.ia, &comm, &address.any, server.cr_evd, csp);
}

TEST(csp, listens_on_the_port_of_its_address)
{
	const DAT_COMM comm = { AF_INET, SOCK_STREAM, IPPROTO_TCP };
	union ia_address address;
	DAT_CSP_PARAM param;
	DAT_CSP_HANDLE csp;
	DAT_CR_HANDLE cr;

	open_pair();
	need_ipv4_address();
	server.qualifier = free_qualifier(&server);
	CHECK_OK(try_csp(comm, server.address, &csp));
	CHECK_OK(dat_csp_query(csp, DAT_CSP_FIELD_ALL, &param));
	CHECK_EQ(param.ia_handle, server.ia);
	CHECK_EQ(param.evd_handle, server.cr_evd);
	CHECK_BYTES(param.comm, &comm, sizeof(comm));
	check_same_host(param.address_ptr, &server.address);
	address.v4 = *(struct sockaddr_in *)param.address_ptr;
	CHECK_EQ(ntohs(address.v4.sin_port), server.qualifier);

	CHECK_BAD_ARG(dat_ep_common_connect(client.ep, &address.any, 0, PRIVATE_DATA_MAX + 1,
					    client.buffer.bytes),
		      4);
	CHECK_OK(dat_ep_common_connect(client.ep, &address.any, DAT_TIMEOUT_INFINITE, 3, "abc"));
	cr = expect_arrival(csp).cr_handle;
	CHECK_EQ(query_cr(cr).private_data_size, 3);
	CHECK_BYTES(query_cr(cr).private_data, "abc", 3);
	accept_connection(cr, &client, &server);
	check_connected(&client, &server);
	CHECK_OK(dat_csp_free(csp));
	expect_no_listener();
}

TEST(csp, refuses_other_protocols_and_taken_ports)
{
	const DAT_COMM comm = { AF_INET, SOCK_STREAM, 0 };
	union ia_address foreign;
	DAT_CSP_HANDLE csp;

	open_pair();
	need_ipv4_address();
	start_listening(&server);
	CHECK_ERROR(try_csp((DAT_COMM){ AF_INET6, SOCK_STREAM, 0 }, server.address, &csp),
		    DAT_COMM_NOT_SUPPORTED);
	CHECK_ERROR(try_csp((DAT_COMM){ AF_INET, SOCK_DGRAM, 0 }, server.address, &csp),
		    DAT_COMM_NOT_SUPPORTED);
	CHECK_ERROR(try_csp((DAT_COMM){ AF_INET, SOCK_STREAM, IPPROTO_SCTP }, server.address, &csp),
		    DAT_COMM_NOT_SUPPORTED);
	CHECK_ERROR(try_csp(comm, server.address, &csp), DAT_PORT_IN_USE);
	CHECK_BAD_ARG(dat_csp_create(server.ia, NULL, &server.address.any, server.cr_evd, &csp), 2);
	foreign = server.address;
	foreign.any.sa_family = AF_UNIX;
	CHECK_ERROR(try_csp(comm, foreign, &csp), DAT_INVALID_ADDRESS);
	CHECK_ERROR(dat_ep_common_connect(server.ep, &foreign.any, 0, 0, NULL),
		    DAT_INVALID_ADDRESS);
	dismantle_side(&server);
}

TEST(csp, is_offered_where_an_ia_address_is_a_socket_s)
{
	DAT_CSP_HANDLE csp;

	open_side(&server);
	server.qualifier = free_qualifier(&server);
	if (!on_ucm(&server)) {
		CHECK_OK(try_csp((DAT_COMM){ server.address.any.sa_family, SOCK_STREAM, 0 },
				 server.address, &csp));
		return;
	}
	CHECK_ERROR(try_csp((DAT_COMM){ AF_INET6, SOCK_STREAM, 0 }, server.address, &csp),
		    DAT_COMM_NOT_SUPPORTED);
	CHECK_ERROR(dat_ep_common_connect(server.ep, &server.address.any, 0, 0, NULL),
		    DAT_MODEL_NOT_SUPPORTED);
}
