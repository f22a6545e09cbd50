/* The unreliable-datagram extension. */
#include "test/conformance/conformance.h"

/* What precedes the data in a receive. */
#define HEADER 40

static void use_datagram_ep(struct side *side)
{
	DAT_EP_ATTR attr = query_ep(side->ep).ep_attr;
	DAT_EP_HANDLE ep;

	attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	if (!has_feature(DAT_IB_ATTR_UD))
		CHECK_ERROR(dat_ep_create(side->ia, side->pz, side->recv_evd, side->request_evd,
					  side->connect_evd, &attr, &ep),
			    DAT_MODEL_NOT_SUPPORTED);
	need_feature(DAT_IB_ATTR_UD);
	replace_ep(side, &attr);
}

static void open_datagram_pair(void)
{
	open_pair();
	use_datagram_ep(&client);
	use_datagram_ep(&server);
	start_listening(&server);
}

static DAT_CR_HANDLE ask(int size)
{
	DAT_CR_HANDLE cr;

	fill(client.buffer.bytes, size, 1);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, size, client.buffer.bytes));
	cr = expect_event(server.cr_evd, DAT_IB_UD_CONNECTION_REQUEST_EVENT)
		     .event_data.cr_arrival_event_data.cr_handle;
	CHECK_EQ(query_cr(cr).private_data_size, size);
	check_filled(query_cr(cr).private_data, size, 1);
	return cr;
}

static DAT_IB_EXTENSION_EVENT_DATA expect_answer(const struct side *side, unsigned number,
						 DAT_IB_EXT_TYPE type, int size, unsigned seed)
{
	DAT_EVENT event;
	DAT_IB_EXTENSION_EVENT_DATA details =
		expect_extension(side->connect_evd, number, type, &event);

	CHECK_EQ(event.event_data.connect_event_data.ep_handle, side->ep);
	CHECK_EQ(event.event_data.connect_event_data.private_data_size, size);
	check_filled(event.event_data.connect_event_data.private_data, size, seed);
	return details;
}

/* What each side learns of the other. */
struct peers {
	DAT_IB_EXTENSION_EVENT_DATA server, client;
};

static struct peers introduce(const struct side *passive, int size)
{
	DAT_CR_HANDLE cr = ask(size);
	struct peers peers;

	fill(server.buffer.bytes, PRIVATE_DATA_MAX - size, 2);
	CHECK_OK(dat_cr_accept(cr, passive->ep, PRIVATE_DATA_MAX - size, server.buffer.bytes));
	peers.server = expect_answer(&client, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED,
				     DAT_IB_UD_REMOTE_AH, PRIVATE_DATA_MAX - size, 2);
	peers.client = expect_answer(passive, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED,
				     DAT_IB_UD_PASSIVE_REMOTE_AH, size, 1);
	return peers;
}

static DAT_RETURN try_datagram(const struct side *from, DAT_IB_ADDR_HANDLE *to, size_t length)
{
	return dat_ib_post_send_ud(from->ep, 1, LOCAL(from->buffer, 0, length), to, COOKIE(2), 0);
}

static void pass_datagram(const struct side *from, const struct side *to,
			  DAT_IB_ADDR_HANDLE *address, size_t length)
{
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;

	fill(from->buffer.bytes, length, 3);
	post_recv(to, 0, HEADER + length, 1);
	CHECK_OK(try_datagram(from, address, length));
	expect_extension(from->request_evd, DAT_IB_DTO_EVENT, DAT_IB_UD_SEND, &event);
	CHECK_EQ(dto->user_cookie.as_64, 2);
	CHECK_EQ(dto->operation, DAT_IB_DTO_SEND_UD);
	expect_extension(to->recv_evd, DAT_IB_DTO_EVENT, DAT_IB_UD_RECV, &event);
	CHECK_EQ(dto->ep_handle, to->ep);
	CHECK_EQ(dto->user_cookie.as_64, 1);
	CHECK_EQ(dto->operation, DAT_IB_DTO_RECV_UD);
	CHECK_EQ(dto->transfered_length, HEADER + length);
	check_filled(to->buffer.bytes + HEADER, length, 3);
}

TEST(datagram, goes_both_ways_behind_a_header)
{
	struct peers peers;

	open_datagram_pair();
	peers = introduce(&server, 10);
	pass_datagram(&client, &server, &peers.server.remote_ah, 200);
	pass_datagram(&server, &client, &peers.client.remote_ah, 1);
	CHECK_OK(dat_ib_ud_cm_free(client.ep, peers.server.context));
	CHECK_OK(dat_ib_ud_ah_free(client.ep, &peers.server.remote_ah));
	dismantle_side(&client);
	dismantle_side(&server);
}

TEST(datagram, one_endpoint_reaches_many)
{
	struct side passive[3];
	struct peers peers[3];

	open_datagram_pair();
	for (int i = 0; i < 3; i++) {
		passive[i] = sibling(&server);
		use_datagram_ep(&passive[i]);
		peers[i] = introduce(&passive[i], 32 * i);
	}
	for (int i = 0; i < 3; i++)
		pass_datagram(&client, &passive[i], &peers[i].server.remote_ah, 100 + i);
}

TEST(datagram, reject_and_absence_leave_the_endpoint_usable)
{
	struct side absent;
	DAT_CR_HANDLE cr;

	open_datagram_pair();
	cr = ask(4);
	fill(server.buffer.bytes, 20, 2);
	CHECK_OK(dat_cr_reject(cr, 20, server.buffer.bytes));
	expect_answer(&client, DAT_IB_UD_CONNECTION_REJECT_EVENT, DAT_IB_UD_CONNECT_REJECT, 20, 2);

	absent = server;
	absent.qualifier = free_qualifier(&server);
	CHECK_OK(try_connect(&client, &absent, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_answer(&client, DAT_IB_UD_CONNECTION_ERROR_EVENT, DAT_IB_UD_CONNECT_ERROR, 0, 0);
	introduce(&server, 0);
}

TEST(datagram, reaches_its_own_qualifier_and_no_other)
{
	static const DAT_CONN_QUAL qualifiers[] = { 7, 201030 };

	drop_right_to_low_ports();
	open_datagram_pair();
	for (int i = 0; i < 2; i++) {
		struct side other = server;

		CHECK_OK(dat_psp_free(server.psp));
		server.qualifier = qualifiers[i];
		CHECK_OK(dat_psp_create(server.ia, server.qualifier, server.cr_evd,
					DAT_PSP_CONSUMER_FLAG, &server.psp));
		introduce(&server, 8);
		/* One that has the same port. */
		other.qualifier = i ? large_twin(server.qualifier) : server.qualifier + 64512;
		CHECK_OK(try_connect(&client, &other, DAT_TIMEOUT_INFINITE, 0, NULL));
		expect_answer(&client, DAT_IB_UD_CONNECTION_ERROR_EVENT, DAT_IB_UD_CONNECT_ERROR, 0,
			      0);
	}
}

TEST(datagram, unanswered_request_times_out)
{
	open_datagram_pair();
	CHECK_OK(try_connect(&client, &server, 100000, 0, NULL));
	expect_answer(&client, DAT_IB_UD_CONNECTION_ERROR_EVENT, DAT_IB_UD_CONNECT_ERROR, 0, 0);
	expect_quiet(client.connect_evd);
}

TEST(datagram, free_abandons_requests_and_flushes_receives)
{
	DAT_CR_HANDLE cr;

	open_datagram_pair();
	post_recv(&client, 1000, 100, 1);
	cr = ask(0);
	CHECK_OK(dat_ep_free(client.ep));
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	CHECK_OK(dat_cr_reject(cr, 0, NULL));
	expect_quiet(client.connect_evd);
}

TEST(datagram, does_not_mix_with_connections)
{
	struct side active, passive;
	struct peers peers;
	DAT_CR_HANDLE cr;

	open_datagram_pair();
	active = sibling(&client);
	passive = sibling(&server);
	cr = request_connection(&active, &passive);
	CHECK_ERROR(dat_cr_accept(cr, server.ep, 0, NULL), DAT_INVALID_PARAMETER);
	accept_connection(cr, &active, &passive);
	cr = ask(0);
	CHECK_ERROR(dat_cr_accept(cr, new_ep(&server, NULL), 0, NULL), DAT_INVALID_PARAMETER);

	peers = introduce(&server, 0);
	CHECK_ERROR(try_datagram(&active, &peers.server.remote_ah, 8), DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(try_send(&client, 0, 8, 1, 0), DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(try_write(&client, &server.buffer, 0, 8, 1, 0), DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(try_datagram(&client, NULL, 8), DAT_INVALID_PARAMETER);
	CHECK_ERROR(try_datagram(&client, &peers.server.remote_ah, 5000), DAT_LENGTH_ERROR);
	CHECK_ERROR(dat_ib_ud_ah_free(client.ep, NULL), DAT_INVALID_PARAMETER);
	pass_datagram(&client, &server, &peers.server.remote_ah, 8);
}

TEST(datagram, one_that_is_refused_does_not_disturb_a_suppressed_one)
{
	struct peers peers;

	open_datagram_pair();
	peers = introduce(&server, 0);
	CHECK_OK(dat_ib_post_send_ud(client.ep, 1, LOCAL(client.buffer, 0, 8),
				     &peers.server.remote_ah, COOKIE(1),
				     DAT_COMPLETION_SUPPRESS_FLAG));
	CHECK_ERROR(try_datagram(&client, &peers.server.remote_ah, 5000), DAT_LENGTH_ERROR);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_empty(client.request_evd);
}

TEST(datagram, address_and_record_are_freed_once_in_either_order)
{
	struct peers peers;

	open_datagram_pair();
	peers = introduce(&server, 0);
	CHECK_OK(dat_ib_ud_ah_free(server.ep, &peers.client.remote_ah));
	CHECK_ERROR(dat_ib_ud_ah_free(server.ep, &peers.client.remote_ah), DAT_INVALID_PARAMETER);
	CHECK_OK(dat_ib_ud_cm_free(server.ep, peers.client.context));
	CHECK_OK(dat_ib_ud_cm_free(client.ep, peers.server.context));
	CHECK_ERROR(dat_ib_ud_cm_free(client.ep, peers.server.context), DAT_INVALID_PARAMETER);
	pass_datagram(&client, &server, &peers.server.remote_ah, 8);
}

TEST(datagram, disconnect_ends_each_request_and_flushes)
{
	open_datagram_pair();
	post_recv(&client, 1000, 100, 1);
	ask(0);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_answer(&client, DAT_IB_UD_CONNECTION_ERROR_EVENT, DAT_IB_UD_CONNECT_ERROR, 0, 0);
	expect_connection(&client, DAT_CONNECTION_EVENT_DISCONNECTED);
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	CHECK_OK(dat_ep_reset(client.ep));
	introduce(&server, 0);
}
