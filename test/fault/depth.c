/* A device that cannot give a QP the depth that it advertises, as mlx5 may not near its limit. */
#include "test/fault/interposer/rdma.h"

#include "test/fixture/fixture.h"

#define DEEPEST 100
#define EARLY	3

#define BOTH_DEPTHS (DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS | DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS)

static void open_shallow(void)
{
	quirks.deepest_qp = DEEPEST;
	open_pair();
}

static DAT_EP_ATTR with_depths(DAT_COUNT receives, DAT_COUNT requests)
{
	DAT_EP_ATTR attr = query_ep(server.ep).ep_attr;

	attr.max_recv_dtos = receives;
	attr.max_request_dtos = requests;
	return attr;
}

TEST(depth, that_the_device_refuses_is_refused_by_create)
{
	int queue_pairs;
	DAT_EP_HANDLE ep;

	open_shallow();
	queue_pairs = count_held(HELD_QP);
	for (int receives = 0; receives < 2; receives++) {
		DAT_EP_ATTR attr =
			receives ? with_depths(2 * DEEPEST, 1) : with_depths(1, 2 * DEEPEST);

		CHECK_ERROR(dat_ep_create(server.ia, server.pz, server.recv_evd, server.request_evd,
					  server.connect_evd, &attr, &ep),
			    DAT_INSUFFICIENT_RESOURCES);
	}
	CHECK_EQ(count_held(HELD_QP), queue_pairs);
	deepen_ep(&server, DEEPEST / 2);
	connect_sides(&client, &server);
	check_connected(&client, &server);
	dismantle_side(&server);
}

static void post_early_receives(void)
{
	for (int n = 0; n < EARLY; n++)
		post_recv(&server, n * 8, 8, n);
}

static void check_early_receives(void)
{
	expect_quiet(server.recv_evd);
	connect_sides(&client, &server);
	fill(client.buffer.bytes, EARLY * 8, 1);
	for (int n = 0; n < EARLY; n++) {
		post_send(&client, n * 8, 8, n);
		expect_receive(&server, n, 8);
		expect_request(&client, n, 8);
	}
	check_filled(server.buffer.bytes, EARLY * 8, 1);
	check_connected(&client, &server);
}

TEST(depth, that_the_device_refuses_is_refused_by_modify_which_changes_nothing)
{
	DAT_EP_PARAM before, after, wanted = { 0 };

	open_shallow();
	post_early_receives();
	before = query_ep(server.ep);
	wanted.recv_evd_handle = new_evd(&server, 8, DAT_EVD_DTO_FLAG);
	for (int receives = 0; receives < 2; receives++) {
		wanted.ep_attr =
			receives ? with_depths(2 * DEEPEST, 8) : with_depths(8, 2 * DEEPEST);
		CHECK_ERROR(dat_ep_modify(server.ep, BOTH_DEPTHS | DAT_EP_FIELD_RECV_EVD_HANDLE,
					  &wanted),
			    DAT_INSUFFICIENT_RESOURCES);
		after = query_ep(server.ep);
		CHECK_EQ(after.ep_state, DAT_EP_STATE_UNCONNECTED);
		CHECK_EQ(after.recv_evd_handle, before.recv_evd_handle);
		CHECK_EQ(after.ep_attr.max_recv_dtos, before.ep_attr.max_recv_dtos);
		CHECK_EQ(after.ep_attr.max_request_dtos, before.ep_attr.max_request_dtos);
	}
	CHECK_OK(dat_evd_free(wanted.recv_evd_handle));
	check_early_receives();
	dismantle_side(&server);
}

TEST(depth, changed_by_modify_reaches_the_device_and_keeps_early_receives)
{
	DAT_EP_PARAM wanted = { 0 };
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	open_shallow();
	post_early_receives();
	wanted.ep_attr = with_depths(DEEPEST / 2, DEEPEST / 2);
	CHECK_OK(dat_ep_modify(server.ep, BOTH_DEPTHS, &wanted));
	CHECK_EQ(count_held(HELD_QP), 2);
	CHECK_EQ(ibv_query_qp(newest(HELD_QP), &attr, IBV_QP_CAP, &init), 0);
	CHECK_AT_LEAST(init.cap.max_recv_wr, DEEPEST / 2);
	CHECK_AT_LEAST(init.cap.max_send_wr, DEEPEST / 2);
	check_early_receives();
}
