/* Tests for the tiny card: what is advertised is what it has, and all of that can be used. */
#include "test/fault/cards/cards.h"

TEST(tiny, attributes_are_the_devices)
{
	DAT_RMR_HANDLE rmr;

	use_card("tiny");
	open_connected();
	CHECK_EQ(client.limits.max_iov_segments_per_dto, card()->segments);
	CHECK_EQ(client.limits.max_iov_segments_per_rdma_read, card()->read_segments);
	CHECK_EQ(client.limits.max_rdma_read_per_ep_in, card()->reads);
	CHECK_EQ(client.limits.max_rdma_read_per_ep_out, card()->reads);
	CHECK_AT_MOST(client.limits.max_dto_per_ep, card()->depth);
	CHECK_EQ(client.limits.max_recv_per_srq, card()->depth);
	CHECK_EQ(client.limits.max_evd_qlen, card()->cq_depth);
	CHECK_EQ(client.limits.max_rmrs, 0);
	CHECK(!has_feature(DAT_IB_ATTR_FETCH_AND_ADD) && !has_feature(DAT_IB_ATTR_CMP_AND_SWAP));
	CHECK(!has_feature("REDAPL_SRQ_RESIZE"));

	CHECK_ERROR(dat_rmr_create(client.pz, &rmr), DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(dat_rmr_create_for_ep(client.pz, &rmr), DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(dat_ib_post_fetch_and_add(client.ep, 1, LOCAL(client.buffer, 0, 8), COOKIE(1),
					      REMOTE(server.buffer, 0, 8), 0),
		    DAT_MODEL_NOT_SUPPORTED);
	CHECK_ERROR(dat_srq_resize(new_srq(&client, 4), 8), DAT_MODEL_NOT_SUPPORTED);
	transfer(&client, &server, 1);
}

TEST(tiny, a_read_with_too_many_segments_is_a_bad_parameter)
{
	DAT_LMR_TRIPLET segments[2];

	use_card("tiny");
	open_connected();
	segments[0] = *LOCAL(client.buffer, 0, 8);
	segments[1] = *LOCAL(client.buffer, 8, 8);
	CHECK_ERROR(dat_ep_post_rdma_read(client.ep, 2, segments, COOKIE(1),
					  REMOTE(server.buffer, 0, 16), 0),
		    DAT_INVALID_PARAMETER);
	check_connected(&client, &server);
}

enum {
	PAIRS = 5 /* at full depth, their work is more than two CQs can hold */
};

static struct side senders[PAIRS], receivers[PAIRS];

static int connect_deep_pairs(void)
{
	int depth;

	use_card("tiny");
	open_pair();
	start_listening(&server);
	depth = client.limits.max_dto_per_ep;
	for (int i = 0; i < PAIRS; i++) {
		senders[i] = sibling(&client);
		receivers[i] = sibling(&server);
		deepen_ep(&senders[i], depth);
		deepen_ep(&receivers[i], depth);
		connect_sides(&senders[i], &receivers[i]);
		for (int n = 0; n < depth; n++)
			post_recv(&receivers[i], 0, 8, i * depth + n);
	}
	CHECK(PAIRS * depth > 2 * card()->cq_depth);
	return depth;
}

static void expect_all_in_order(DAT_EVD_HANDLE evd, const struct side *sides, int depth,
				DAT_DTO_COMPLETION_STATUS status)
{
	int seen[PAIRS] = { 0 };

	for (int n = 0; n < PAIRS * depth; n++) {
		DAT_DTO_COMPLETION_EVENT_DATA dto = expect_event(evd, DAT_DTO_COMPLETION_EVENT)
							    .event_data.dto_completion_event_data;
		uint64_t pair = dto.user_cookie.as_64 / depth;

		CHECK(pair < PAIRS);
		CHECK_EQ(dto.user_cookie.as_64 % depth, seen[pair]++);
		CHECK_EQ(dto.ep_handle, sides[pair].ep);
		CHECK_EQ(dto.status, status);
	}
	expect_empty(evd);
}

TEST(tiny, an_evd_that_outgrows_one_cq_loses_nothing)
{
	int depth = connect_deep_pairs();

	for (int n = 0; n < PAIRS * depth; n++)
		post_send(&senders[n / depth], 0, 8, n);
	expect_all_in_order(client.request_evd, senders, depth, DAT_DTO_SUCCESS);
	expect_all_in_order(server.recv_evd, receivers, depth, DAT_DTO_SUCCESS);
	expect_empty(server.async_evd);
}

TEST(tiny, an_evd_that_outgrows_one_cq_gets_every_flush)
{
	int depth = connect_deep_pairs();

	for (int i = 0; i < PAIRS; i++)
		CHECK_OK(dat_ep_disconnect(senders[i].ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_all_in_order(server.recv_evd, receivers, depth, DAT_DTO_ERR_FLUSHED);
}

TEST(tiny, each_cq_of_an_evd_wakes_its_waiter)
{
	struct waiter waiter;

	connect_deep_pairs();
	for (int i = 0; i < PAIRS; i++) {
		start_waiter(&waiter, server.recv_evd, 1);
		post_send(&senders[i], 0, 8, 1);
		CHECK_OK(join_waiter(&waiter));
		CHECK_EQ(waiter.event.event_data.dto_completion_event_data.ep_handle,
			 receivers[i].ep);
	}
}

/* Drivers that round a CQ up hide a ring that keeps one slot empty. */
TEST(tiny, an_evd_holds_as_many_events_as_were_asked)
{
	static const int lengths[] = { 1, 255, 256, 257 };

	use_card("tiny");
	open_pair();
	start_listening(&server);
	for (int i = 0; i < COUNT_OF(lengths); i++) {
		int length = lengths[i], depth = client.limits.max_dto_per_ep;
		DAT_EVENT event;
		DAT_COUNT more;

		client.request_evd = new_evd(&client, length, DAT_EVD_DTO_FLAG);
		CHECK_AT_LEAST(query_evd(client.request_evd).evd_qlen, length);
		for (int n = 0; n < length; n++) {
			if (n % depth == 0) {
				senders[0] = sibling(&client);
				receivers[0] = sibling(&server);
				deepen_ep(&senders[0], depth);
				connect_sides(&senders[0], &receivers[0]);
			}
			post_write(&senders[0], &server.buffer, 0, 8, n);
		}
		CHECK_OK(dat_evd_wait(client.request_evd, DEADLINE_US, length, &event, &more));
		CHECK_EQ(more, length - 1);
		CHECK_OK(dat_evd_resize(client.request_evd, length));
		while (more--)
			expect_queued(client.request_evd, DAT_DTO_COMPLETION_EVENT);
		expect_empty(client.request_evd);
		expect_empty(client.async_evd);
	}
}
