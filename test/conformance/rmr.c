/* Remote memory regions: windows on an LMR. The server binds them and the client uses them. */
#include "test/conformance/conformance.h"

#define START  1024
#define LENGTH 512

#define REMOTE_RIGHTS (DAT_MEM_PRIV_REMOTE_READ_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG)

/* Connects, with a server's buffer that a peer can reach only through a window. */
static DAT_RMR_HANDLE open_with_rmr(DAT_RETURN (*create)(DAT_PZ_HANDLE, DAT_RMR_HANDLE *))
{
	DAT_RMR_SCOPE scope = create == dat_rmr_create ? DAT_RMR_SCOPE_PZ : DAT_RMR_SCOPE_EP;
	DAT_PROVIDER_ATTR attr;
	DAT_RMR_HANDLE rmr;

	open_pair();
	CHECK_OK(dat_ia_query(server.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &attr));
	if (!server.limits.max_rmrs ||
	    (attr.rmr_scope_supported != scope && attr.rmr_scope_supported != DAT_RMR_SCOPE_ANY)) {
		CHECK_ERROR(create(server.pz, &rmr), DAT_MODEL_NOT_SUPPORTED);
		exclude("the adapter lacks memory windows of this scope");
	}
	replace_buffer(&server, SIDE_BUFFER_SIZE,
		       DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	connect_sides(&client, &server);
	CHECK_OK(create(server.pz, &rmr));
	return rmr;
}

/* Sets the remote key of @window. */
static DAT_RETURN try_bind(DAT_RMR_HANDLE rmr, struct buffer *window, size_t length,
			   unsigned rights, unsigned flags)
{
	return dat_rmr_bind(rmr, window->lmr, LOCAL(*window, START, length), rights, DAT_VA_TYPE_VA,
			    server.ep, COOKIE(77), flags, &window->remote_key);
}

static void expect_bind(DAT_RMR_HANDLE rmr, DAT_DTO_COMPLETION_STATUS status)
{
	DAT_RMR_BIND_COMPLETION_EVENT_DATA data =
		expect_event(server.request_evd, DAT_RMR_BIND_COMPLETION_EVENT)
			.event_data.rmr_completion_event_data;

	CHECK_EQ(data.rmr_handle, rmr);
	CHECK_EQ(data.user_cookie.as_64, 77);
	CHECK_EQ(data.status, status);
}

static struct buffer bind_window(DAT_RMR_HANDLE rmr, size_t length, unsigned rights)
{
	struct buffer window = server.buffer;

	CHECK_OK(try_bind(rmr, &window, length, rights, 0));
	expect_bind(rmr, DAT_RMR_BIND_SUCCESS);
	return window;
}

static DAT_RMR_PARAM query_rmr(DAT_RMR_HANDLE rmr)
{
	DAT_RMR_PARAM param;

	CHECK_OK(dat_rmr_query(rmr, DAT_RMR_FIELD_ALL, &param));
	return param;
}

static void check_open(const struct side *from, const struct buffer *window, unsigned seed)
{
	fill(from->buffer.bytes + START, LENGTH, seed);
	post_write(from, window, START, LENGTH, 1);
	expect_request(from, 1, LENGTH);
	check_filled(window->bytes + START, LENGTH, seed);
	fill(window->bytes + START, LENGTH, seed + 1);
	post_read(from, window, START, LENGTH, 2);
	expect_request(from, 2, LENGTH);
	check_filled(from->buffer.bytes + START, LENGTH, seed + 1);
}

static void check_shut(const struct buffer *window)
{
	fill(client.buffer.bytes + START, LENGTH, 9);
	post_write(&client, window, START, LENGTH, 3);
	expect_access_refused(3);
	check_zero(window->bytes + START, LENGTH);
}

TEST(rmr, bind_opens_a_window)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create);
	struct buffer window;
	DAT_RMR_PARAM param;

	CHECK_EQ(query_rmr(rmr).lmr_triplet.segment_length, 0);
	window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);
	param = query_rmr(rmr);
	CHECK_EQ(param.ia_handle, server.ia);
	CHECK_EQ(param.pz_handle, server.pz);
	CHECK_BYTES(&param.lmr_triplet, LOCAL(window, START, LENGTH), sizeof(DAT_LMR_TRIPLET));
	CHECK_EQ(param.mem_priv, REMOTE_RIGHTS);
	CHECK_EQ(param.rmr_context, window.remote_key);
	CHECK_EQ(param.rmr_scope, DAT_RMR_SCOPE_PZ);
	CHECK_EQ(param.va_type, DAT_VA_TYPE_VA);
	check_open(&client, &window, 1);
}

TEST(rmr, serves_every_endpoint_of_its_zone)
{
	struct buffer window = bind_window(open_with_rmr(dat_rmr_create), LENGTH, REMOTE_RIGHTS);
	struct side active = sibling(&client), passive = sibling(&server);

	connect_sides(&active, &passive);
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	check_open(&active, &window, 1);
}

static void rebind_retires_the_key(DAT_RMR_HANDLE rmr)
{
	struct buffer old = bind_window(rmr, LENGTH, REMOTE_RIGHTS);
	struct buffer new = bind_window(rmr, 2 * LENGTH, REMOTE_RIGHTS);

	CHECK(old.remote_key != new.remote_key);
	post_read(&client, &new, START, 2 * LENGTH, 1);
	expect_request(&client, 1, 2 * LENGTH);
	expect_empty(server.request_evd);
	check_shut(&old);
}

TEST(rmr, rebind_retires_the_old_key)
{
	rebind_retires_the_key(open_with_rmr(dat_rmr_create));
}

TEST(rmr, for_ep_rebind_retires_the_old_key)
{
	rebind_retires_the_key(open_with_rmr(dat_rmr_create_for_ep));
}

static void zero_length_unbinds(DAT_RMR_HANDLE rmr)
{
	struct buffer window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);

	CHECK_SUBTYPE(dat_lmr_free(window.lmr), DAT_INVALID_STATE, DAT_INVALID_STATE_LMR_IN_USE);
	bind_window(rmr, 0, REMOTE_RIGHTS);
	CHECK_EQ(query_rmr(rmr).lmr_triplet.segment_length, 0);
	bind_window(rmr, 0, REMOTE_RIGHTS);
	check_shut(&window);
	CHECK_OK(dat_lmr_free(window.lmr));
}

TEST(rmr, zero_length_unbinds)
{
	zero_length_unbinds(open_with_rmr(dat_rmr_create));
}

TEST(rmr, for_ep_zero_length_unbinds)
{
	zero_length_unbinds(open_with_rmr(dat_rmr_create_for_ep));
}

TEST(rmr, free_while_bound_shuts_it_and_releases_the_lmr)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create);
	struct buffer window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);

	CHECK_OK(dat_rmr_free(rmr));
	check_shut(&window);
	dismantle_side(&server);
}

TEST(rmr, free_with_its_bind_unread)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create);
	struct buffer window = server.buffer;

	CHECK_OK(try_bind(rmr, &window, LENGTH, REMOTE_RIGHTS, 0));
	AWAIT(count_events(server.request_evd) == 1);
	CHECK_OK(dat_rmr_free(rmr));
	expect_bind(rmr, DAT_RMR_BIND_SUCCESS);
	dismantle_side(&server);
}

TEST(rmr, grants_only_the_rights_asked)
{
	struct buffer window =
		bind_window(open_with_rmr(dat_rmr_create), LENGTH, DAT_MEM_PRIV_REMOTE_READ_FLAG);

	post_read(&client, &window, START, LENGTH, 1);
	expect_request(&client, 1, LENGTH);
	check_shut(&window);
}

TEST(rmr, read_only_window_refuses_atomics)
{
	struct buffer window =
		bind_window(open_with_rmr(dat_rmr_create), LENGTH, DAT_MEM_PRIV_REMOTE_READ_FLAG);

	need_feature(DAT_IB_ATTR_FETCH_AND_ADD);
	CHECK_OK(dat_ib_post_fetch_and_add(client.ep, 1, LOCAL(client.buffer, 0, 8), COOKIE(1),
					   REMOTE(window, START, 8), 0));
	expect_access_refused(1);
	check_zero(window.bytes + START, 8);
}

TEST(rmr, grants_only_its_range)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create);
	struct buffer window;

	if (on_soft_roce(&client))
		exclude("Soft-RoCE does not enforce a window's bounds");
	window = bind_window(rmr, LENGTH - 1, REMOTE_RIGHTS);
	check_shut(&window);
}

TEST(rmr, key_sent_behind_a_suppressed_bind_works)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create);
	struct buffer window = server.buffer;

	CHECK_OK(try_bind(rmr, &window, LENGTH, REMOTE_RIGHTS, DAT_COMPLETION_SUPPRESS_FLAG));
	transfer(&server, &client, 16);
	check_open(&client, &window, 1);
	expect_empty(server.request_evd);
}

TEST(rmr, refused_bind_changes_nothing)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create);
	struct buffer window = bind_window(rmr, LENGTH, REMOTE_RIGHTS), bad = server.buffer;
	struct side stranger = server;

	CHECK_ERROR(try_bind(rmr, &bad, SIDE_BUFFER_SIZE, REMOTE_RIGHTS, 0), DAT_INVALID_PARAMETER);
	CHECK_ERROR(try_bind(rmr, &bad, LENGTH, 0x4000, 0), DAT_INVALID_PARAMETER);
	CHECK_ERROR(try_bind(rmr, &bad, LENGTH, REMOTE_RIGHTS, 0x4000), DAT_INVALID_PARAMETER);
	CHECK_ERROR(try_bind(rmr, &bad, LENGTH, REMOTE_RIGHTS, 0x4000), DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_rmr_bind(rmr, bad.lmr, NULL, REMOTE_RIGHTS, DAT_VA_TYPE_VA, server.ep,
				 COOKIE(0), 0, &bad.remote_key),
		    DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_rmr_bind(rmr, bad.lmr, LOCAL(bad, 0, 8), REMOTE_RIGHTS, DAT_VA_TYPE_ZB,
				 server.ep, COOKIE(0), 0, &bad.remote_key),
		    DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(dat_rmr_bind(rmr, bad.lmr, LOCAL(bad, 0, 8), REMOTE_RIGHTS, DAT_VA_TYPE_VA,
				 client.ep, COOKIE(0), 0, &bad.remote_key),
		    DAT_INVALID_HANDLE);
	CHECK_ERROR(try_bind(rmr, &client.buffer, LENGTH, REMOTE_RIGHTS, 0), DAT_INVALID_HANDLE);

	bad = new_buffer(&server, 4 * KIB, DAT_MEM_PRIV_NONE_FLAG);
	CHECK_ERROR(try_bind(rmr, &bad, LENGTH, DAT_MEM_PRIV_REMOTE_WRITE_FLAG, 0),
		    DAT_PRIVILEGES_VIOLATION);
	CHECK_ERROR(try_bind(rmr, &bad, LENGTH, DAT_MEM_PRIV_REMOTE_READ_FLAG, 0),
		    DAT_PRIVILEGES_VIOLATION);
	stranger.pz = new_pz(&server);
	bad = new_buffer(&stranger, 4 * KIB, DAT_MEM_PRIV_ALL_FLAG);
	CHECK_ERROR(try_bind(rmr, &bad, LENGTH, REMOTE_RIGHTS, 0), DAT_PROTECTION_VIOLATION);

	expect_empty(server.request_evd);
	check_open(&client, &window, 1);
}

TEST(rmr, bind_is_flushed_once_disconnected_and_refused_before)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create);
	struct buffer window = server.buffer;

	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_OK(try_bind(rmr, &window, LENGTH, REMOTE_RIGHTS, 0));
	expect_bind(rmr, DAT_RMR_BIND_FAILURE);
	CHECK_OK(dat_ep_reset(server.ep));
	CHECK_ERROR(try_bind(rmr, &window, LENGTH, REMOTE_RIGHTS, 0), DAT_INVALID_STATE);
	CHECK_OK(dat_lmr_free(window.lmr));
}

TEST(rmr, for_ep_serves_no_other_endpoint)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create_for_ep);
	struct buffer window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);

	CHECK_EQ(query_rmr(rmr).rmr_scope, DAT_RMR_SCOPE_EP);
	client.ep = new_ep(&client, NULL);
	server.ep = new_ep(&server, NULL);
	connect_sides(&client, &server);
	check_shut(&window);
}

TEST(rmr, for_ep_moves_only_once_its_unbind_is_complete)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create_for_ep);
	struct side first_client = client, first_server = server;
	struct buffer window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);

	need_waiting_sends();
	post_send(&server, 0, 8, 1);
	CHECK_OK(try_bind(rmr, &window, 0, 0, 0));
	client.ep = new_ep(&client, NULL);
	server.ep = new_ep(&server, NULL);
	connect_sides(&client, &server);
	CHECK_ERROR(try_bind(rmr, &window, LENGTH, REMOTE_RIGHTS, 0), DAT_INVALID_STATE);

	post_recv(&first_client, 0, 8, 1);
	expect_request(&first_server, 1, 8);
	expect_bind(rmr, DAT_RMR_BIND_SUCCESS);
	window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);
	post_write(&client, &window, START, LENGTH, 2);
	expect_request(&client, 2, LENGTH);
}

TEST(rmr, for_ep_is_unbound_when_its_connection_ends)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create_for_ep);
	struct buffer window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);

	check_open(&client, &window, 1);
	disconnect_sides(&client, &server, DAT_CLOSE_ABRUPT_FLAG);
	CHECK_EQ(query_rmr(rmr).lmr_triplet.segment_length, 0);
	replace_ep(&client, NULL);
	replace_ep(&server, NULL);
	connect_sides(&client, &server);
	window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);
	check_open(&client, &window, 3);
}

TEST(rmr, send_with_invalidate_shuts_the_window)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create_for_ep);
	DAT_DTO_COMPLETION_EVENT_DATA dto;
	struct buffer window;

	for (int round = 0; round < 2; round++) {
		window = bind_window(rmr, LENGTH, REMOTE_RIGHTS);
		post_recv(&server, 0, 100, 1);
		CHECK_OK(dat_ep_post_send_with_invalidate(client.ep, 1, LOCAL(client.buffer, 0, 20),
							  COOKIE(2), 0, DAT_TRUE,
							  window.remote_key));
		dto = expect_receive(&server, 1, 20);
		CHECK_EQ(dto.operation, DAT_DTO_RECEIVE_WITH_INVALIDATE);
		CHECK_EQ(dto.rmr_context, window.remote_key);
		CHECK_EQ(expect_request(&client, 2, 20).operation, DAT_DTO_SEND);
		CHECK_EQ(query_rmr(rmr).lmr_triplet.segment_length, 0);
	}
	check_shut(&window);
}

TEST(rmr, send_with_invalidate_unset_is_a_plain_send)
{
	open_connected();
	post_recv(&server, 0, 100, 1);
	CHECK_OK(dat_ep_post_send_with_invalidate(client.ep, 1, LOCAL(client.buffer, 0, 20),
						  COOKIE(2), 0, DAT_FALSE, 12345));
	CHECK_EQ(expect_receive(&server, 1, 20).operation, DAT_DTO_RECEIVE);
	expect_request(&client, 2, 20);
}

TEST(rmr, read_lands_in_a_window)
{
	struct buffer window = bind_window(open_with_rmr(dat_rmr_create), LENGTH, REMOTE_RIGHTS);

	fill(client.buffer.bytes, LENGTH, 1);
	CHECK_ERROR(dat_ep_post_rdma_read_to_rmr(server.ep, REMOTE(window, START + 1, LENGTH),
						 COOKIE(1), REMOTE(client.buffer, 0, LENGTH), 0),
		    DAT_INVALID_PARAMETER);
	CHECK_OK(dat_ep_post_rdma_read_to_rmr(server.ep, REMOTE(window, START, LENGTH), COOKIE(1),
					      REMOTE(client.buffer, 0, LENGTH), 0));
	CHECK_EQ(expect_request(&server, 1, LENGTH).operation, DAT_DTO_RDMA_READ);
	check_filled(window.bytes + START, LENGTH, 1);
}

TEST(rmr, read_lands_in_an_lmr_named_by_its_remote_key)
{
	struct buffer unknown;

	open_connected();
	unknown = client.buffer;
	unknown.remote_key ^= 0x5a5a00;
	fill(server.buffer.bytes, LENGTH, 1);
	CHECK_ERROR(dat_ep_post_rdma_read_to_rmr(client.ep, NULL, COOKIE(1),
						 REMOTE(server.buffer, 0, LENGTH), 0),
		    DAT_INVALID_PARAMETER);
	CHECK_ERROR(dat_ep_post_rdma_read_to_rmr(client.ep, REMOTE(unknown, 0, LENGTH), COOKIE(1),
						 REMOTE(server.buffer, 0, LENGTH), 0),
		    DAT_PRIVILEGES_VIOLATION);
	CHECK_OK(dat_ep_post_rdma_read_to_rmr(client.ep, REMOTE(client.buffer, 0, LENGTH),
					      COOKIE(1), REMOTE(server.buffer, 0, LENGTH), 0));
	expect_request(&client, 1, LENGTH);
	check_filled(client.buffer.bytes, LENGTH, 1);
}

TEST(rmr, bind_finds_the_lmr_by_its_key)
{
	DAT_RMR_HANDLE rmr = open_with_rmr(dat_rmr_create);
	struct buffer window = server.buffer;

	/* As DAT 1.2 does, whose call has no LMR handle. */
	window.lmr = NULL;
	CHECK_OK(try_bind(rmr, &window, LENGTH, REMOTE_RIGHTS, 0));
	expect_bind(rmr, DAT_RMR_BIND_SUCCESS);
	check_open(&client, &window, 1);
}
