/* What is advertised for a card can be had. */
#include "test/fault/cards/cards.h"

static void reshape_ep(struct side *side, DAT_COUNT depth, DAT_COUNT segments)
{
	DAT_EP_ATTR attr = query_ep(side->ep).ep_attr;

	attr.max_request_dtos = attr.max_recv_dtos = depth;
	attr.max_request_iov = attr.max_recv_iov = segments;
	replace_ep(side, &attr);
}

static void all_limits_can_be_had_together(void)
{
	DAT_EP_ATTR attr;

	open_pair();
	attr = query_ep(client.ep).ep_attr;
	attr.max_request_dtos = attr.max_recv_dtos = client.limits.max_dto_per_ep;
	attr.max_request_iov = attr.max_recv_iov = client.limits.max_iov_segments_per_dto;
	attr.max_rdma_read_iov = client.limits.max_iov_segments_per_rdma_read;
	attr.max_rdma_write_iov = client.limits.max_iov_segments_per_rdma_write;
	attr.max_rdma_read_in = client.limits.max_rdma_read_per_ep_in;
	attr.max_rdma_read_out = client.limits.max_rdma_read_per_ep_out;
	replace_ep(&client, &attr);
	connect_sides(&client, &server);
	check_connected(&client, &server);
}

ON_EVERY_CARD(all_limits_can_be_had_together)

static void windows_are_offered_if_it_has_them(void)
{
	bool type_2 = card()->claims & IBV_DEVICE_MEM_WINDOW_TYPE_2B;
	DAT_PROVIDER_ATTR provider;
	struct buffer window;
	DAT_RMR_HANDLE rmr;

	open_connected();
	CHECK_EQ(server.limits.max_rmrs > 0, card_has(HAS_WINDOWS));
	if (!card_has(HAS_WINDOWS)) {
		CHECK_ERROR(dat_rmr_create(server.pz, &rmr), DAT_MODEL_NOT_SUPPORTED);
		return;
	}
	CHECK_OK(dat_ia_query(server.ia, NULL, 0, NULL, DAT_PROVIDER_FIELD_ALL, &provider));
	CHECK_EQ(provider.rmr_scope_supported, type_2 ? DAT_RMR_SCOPE_ANY : DAT_RMR_SCOPE_PZ);
	window = server.buffer;
	CHECK_OK(dat_rmr_create(server.pz, &rmr));
	CHECK_OK(dat_rmr_bind(rmr, window.lmr, LOCAL(window, 0, 100),
			      DAT_MEM_PRIV_REMOTE_WRITE_FLAG, DAT_VA_TYPE_VA, server.ep, COOKIE(1),
			      0, &window.remote_key));
	expect_event(server.request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
	post_write(&client, &window, 0, 100, 2);
	expect_request(&client, 2, 100);
}

ON_EVERY_CARD(windows_are_offered_if_it_has_them)

static void an_evd_grows_with_its_endpoints(void)
{
	open_connected();
	for (int i = 0; i < 3; i++) {
		struct side active = sibling(&client), passive = sibling(&server);

		deepen_ep(&active, 400);
		connect_sides(&active, &passive);
		check_connected(&active, &passive);
	}
	check_connected(&client, &server);
}

ON_CARD(bnxt_re, an_evd_grows_with_its_endpoints)
ON_CARD(mlx4, an_evd_grows_with_its_endpoints)

enum {
	MVAPICH2_DEPTH = 4096,
	MVAPICH2_SEGMENTS = 20
};

static _Atomic int probes;

static void count_probe(void)
{
	probes++;
}

/* The card has no slot more, and a probe takes one. */
TEST(mlx5, all_4096_requests_of_20_segments_can_be_posted)
{
	use_card("mlx5");
	set("DAPL_PEER_TIMEOUT_MS", "1000");
	open_pair();
	CHECK_EQ(client.limits.max_dto_per_ep, MVAPICH2_DEPTH);
	CHECK_EQ(client.limits.max_iov_segments_per_dto, MVAPICH2_SEGMENTS);
	reshape_ep(&client, MVAPICH2_DEPTH, MVAPICH2_SEGMENTS);
	connect_sides(&client, &server);
	model.polls_find_nothing = true;
	model.on_empty_write = count_probe;
	AWAIT(probes == 2);
	for (int n = 1; n < MVAPICH2_DEPTH; n++)
		CHECK_OK(try_write(&client, &server.buffer, 0, 8, n, DAT_COMPLETION_SUPPRESS_FLAG));
	model.polls_find_nothing = false;
	post_write(&client, &server.buffer, 0, 8, 0);
	expect_request(&client, 0, 8);
	CHECK_OK(try_write(&client, &server.buffer, 0, 8, 1, DAT_COMPLETION_SUPPRESS_FLAG));
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	expect_empty(client.request_evd);
}

/* As on OFA dapl, which advertises more than can be had. */
TEST(mlx5, more_than_is_advertised_is_for_the_card_to_refuse)
{
	DAT_EP_HANDLE ep;
	DAT_EP_ATTR attr;

	use_card("mlx5");
	open_pair();
	CHECK(has_feature("REDAPL_SOFT_QUEUE_LIMITS"));
	reshape_ep(&client, 8191, 4);
	reshape_ep(&server, 2977, 30);
	connect_sides(&client, &server);
	check_connected(&client, &server);
	attr = query_ep(server.ep).ep_attr;
	attr.max_request_dtos = MVAPICH2_DEPTH;
	CHECK_ERROR(dat_ep_create(server.ia, server.pz, server.recv_evd, server.request_evd,
				  server.connect_evd, &attr, &ep),
		    DAT_INSUFFICIENT_RESOURCES);
}
