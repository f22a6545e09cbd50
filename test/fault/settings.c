/* The rdmacm provider's settings reach the device. */
#include <stdlib.h>

#include "test/fault/interposer/rdma.h"

#include "test/fault/qp.h"
#include "test/fixture/fixture.h"

static void set(const char *name, const char *value)
{
	CHECK_EQ(setenv(name, value, 1), 0);
}

static bool goes_inline(size_t length)
{
	int before = sightings.inline_posts;

	transfer(&client, &server, length);
	return sightings.inline_posts > before;
}

TEST(settings, defaults)
{
	open_connected();
	CHECK_BOTH_QPS(retry_cnt, 6);
	CHECK_BOTH_QPS(rnr_retry, 7);
	CHECK_BOTH_QPS(min_rnr_timer, 12);
	CHECK_BOTH_QPS(path_mtu, IBV_MTU_4096);
	CHECK_BOTH_QPS(ah_attr.grh.traffic_class, 0);
	CHECK(goes_inline(64) && !goes_inline(65));
}

TEST(settings, timers_and_retries_reach_both_qps)
{
	set("DAPL_ACK_TIMER", "21");
	set("DAPL_ACK_RETRY", "3");
	set("DAPL_RNR_TIMER", "5");
	set("DAPL_RNR_RETRY", "4");
	open_connected();
	CHECK_BOTH_QPS(timeout, 21);
	CHECK_BOTH_QPS(retry_cnt, 3);
	CHECK_BOTH_QPS(min_rnr_timer, 5);
	CHECK_BOTH_QPS(rnr_retry, 4);
	post_send(&client, 0, 8, 1);
	expect_status(client.request_evd, 1, DAT_DTO_ERR_RECEIVER_NOT_READY);
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
}

TEST(settings, path_reaches_both_qps)
{
	set("DAPL_CM_TOS", "96");
	set("DAPL_IB_MTU", "1024");
	set("DAPL_IB_SL", "5");
	open_connected();
	CHECK_BOTH_QPS(ah_attr.grh.traffic_class, 96);
	CHECK_BOTH_QPS(path_mtu, IBV_MTU_1024);
	CHECK_TEXT(provider_attribute(&client, "DAT_IB_TRANSPORT_MTU"), "1024");
	/* Soft-RoCE does not keep the service level. */
	CHECK_EQ(sightings.path.sl, 5);
	transfer(&client, &server, 10000);
}

TEST(settings, max_inline_is_the_largest_inline_message)
{
	set("DAPL_MAX_INLINE", "200");
	open_connected();
	CHECK(goes_inline(200) && !goes_inline(201));
}

TEST(settings, max_inline_of_0_turns_it_off)
{
	set("DAPL_MAX_INLINE", "0");
	open_connected();
	CHECK(!goes_inline(1));
}

TEST(settings, max_inline_yields_to_the_device)
{
	set("DAPL_MAX_INLINE", "1024");
	open_connected();
	CHECK(goes_inline(512) && !goes_inline(513));
}

/* As in OFA dapl, a program that does not ask the limit is not held to it. */
TEST(settings, wr_max_lowers_the_reported_depth)
{
	set("DAPL_WR_MAX", "10");
	open_side(&client);
	CHECK_EQ(client.limits.max_dto_per_ep, 10);
	deepen_ep(&client, 100);
	CHECK_EQ(query_ep(client.ep).ep_attr.max_recv_dtos, 100);
}
