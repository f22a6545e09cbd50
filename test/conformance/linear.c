/*
 * Costs that must not grow with the square of a count. Nothing is timed: the counts are such that a
 * quadratic cost would outlast the test's deadline. --verbose shows the times.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "test/conformance/conformance.h"

/* An RDMA device is slower, and has limits. */
static int count_within(DAT_COUNT limit)
{
#ifdef __SANITIZE_ADDRESS__
	/* LeakSanitizer's own scan of the objects' mappings is quadratic. */
	limit = MIN(limit, 30000);
#endif
	return MIN(on_tcp(&client) ? 300000 : 100000, limit);
}

static DAT_COUNT receives_held(void)
{
	DAT_COUNT held;

	CHECK_OK(dat_ep_recv_query(client.ep, &held, NULL));
	return held;
}

TEST(linear, query_and_watermark_after_each_receive)
{
	int count;

	open_side(&client);
	count = count_within(client.limits.max_dto_per_ep);
	deepen_ep(&client, count);
	CHECK_OK(dat_ep_set_watermark(client.ep, count, DAT_WATERMARK_INFINITE));
	for (int n = 1; n <= count; n++) {
		post_recv(&client, 0, 8, n);
		CHECK_EQ(receives_held(), n);
	}
	expect_empty(client.async_evd);
}

TEST(linear, growing_a_full_srq_by_one)
{
	DAT_SRQ_PARAM param;
	DAT_SRQ_HANDLE srq;
	int count;

	open_side(&client);
	need_feature("REDAPL_SRQ_RESIZE");
	count = count_within(client.limits.max_recv_per_srq);
	srq = new_srq(&client, 1);
	for (int n = 1; n <= count; n++) {
		CHECK_OK(dat_srq_resize(srq, n));
		CHECK_OK(dat_srq_post_recv(srq, 1, LOCAL(client.buffer, 0, 8), COOKIE(n)));
	}
	CHECK_ERROR(dat_srq_post_recv(srq, 0, NULL, COOKIE(0)), DAT_INSUFFICIENT_RESOURCES);
	CHECK_OK(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
	CHECK_EQ(param.max_recv_dtos, count);
	CHECK_EQ(param.available_dto_count, count);
}

/* Each endpoint passes its watermark, which needs no connection. Every thousandth is kept. */
TEST(linear, freeing_endpoints_whose_events_are_unread)
{
	DAT_EP_ATTR attr = { .max_recv_dtos = 1 };
	DAT_EP_HANDLE *eps;
	int count;

	open_side(&client);
	/* An asynchronous EVD keeps this many beyond its length. */
	count = count_within(client.limits.max_evd_qlen + 65536);
	CHECK_OK(dat_evd_resize(client.async_evd, MIN(count, client.limits.max_evd_qlen)));
	eps = calloc(count, sizeof(*eps));
	client.request_evd = DAT_HANDLE_NULL; /* so that a device makes no QP for each */
	for (int i = 0; i < count; i++) {
		client.ep = eps[i] = new_ep(&client, &attr);
		post_recv(&client, 0, 8, i);
		CHECK_OK(dat_ep_set_watermark(client.ep, 0, DAT_WATERMARK_INFINITE));
	}
	for (int i = count; i-- > 0;)
		if (i % 1000 != 999)
			CHECK_OK(dat_ep_free(eps[i]));
	for (int i = 999; i < count; i += 1000)
		expect_async(&client, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, eps[i],
			     DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
	expect_empty(client.async_evd);
	free(eps);
}

static void need_many_keys(void)
{
	if (!on_tcp(&client))
		exclude("a device takes too long to make this many keys; the lookup is the core's");
}

TEST(linear, reading_into_each_of_many_regions_by_key)
{
	open_connected();
	need_many_keys();
	for (int n = count_within(client.limits.max_lmrs); n > 0; n--) {
		struct buffer sink =
			register_memory(&client, client.buffer.bytes, 8, DAT_MEM_PRIV_ALL_FLAG);

		/* The key is found, and then the range is too long, so nothing has to travel. */
		CHECK_BAD_ARG(dat_ep_post_rdma_read_to_rmr(client.ep, REMOTE(sink, 1, 8), COOKIE(n),
							   REMOTE(server.buffer, 0, 8), 0),
			      3);
	}
}

TEST(linear, invalidating_each_of_many_windows)
{
	enum {
		WINDOWS = 150000,
		BATCH = 1000
	};
	static DAT_RMR_CONTEXT keys[WINDOWS];
	DAT_RMR_HANDLE rmr;

	open_pair();
	need_many_keys();
	deepen_ep(&client, BATCH);
	deepen_ep(&server, BATCH);
	connect_sides(&client, &server);
	for (int i = 0; i < WINDOWS; i++) {
		CHECK_OK(dat_rmr_create_for_ep(server.pz, &rmr));
		CHECK_OK(dat_rmr_bind(rmr, server.buffer.lmr, LOCAL(server.buffer, 0, 8),
				      DAT_MEM_PRIV_REMOTE_WRITE_FLAG, DAT_VA_TYPE_VA, server.ep,
				      COOKIE(i), 0, &keys[i]));
		expect_event(server.request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
	}
	for (int first = 0; first < WINDOWS; first += BATCH) {
		for (int i = first; i < first + BATCH; i++) {
			post_recv(&server, 0, 0, i);
			CHECK_OK(dat_ep_post_send_with_invalidate(client.ep, 0, NULL, COOKIE(i), 0,
								  DAT_TRUE, keys[i]));
		}
		for (int i = first; i < first + BATCH; i++) {
			CHECK_EQ(expect_receive(&server, i, 0).rmr_context, keys[i]);
			expect_request(&client, i, 0);
		}
	}
	CHECK_OK(dat_lmr_free(server.buffer.lmr));
}
