/* The rdmacm provider on the model of an InfiniBand subnet. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "test/fault/infiniband/model.h"
#include "test/fault/interposer/rdma.h"

#include "test/fault/leaks.h"
#include "test/fault/qp.h"
#include "test/fixture/fixture.h"

#define DATAGRAM_HEADER 40

/* What each side of a lookup has learnt of the other. */
struct peers {
	DAT_IB_ADDR_HANDLE server, client;
};

static void open_on_subnet(void)
{
	allow_injection();
	open_pair();
	start_listening(&server);
	CHECK(on_fabric("InfiniBand"));
}

static void use_datagrams(void)
{
	DAT_EP_ATTR attr = query_ep(client.ep).ep_attr;

	attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	attr.max_recv_dtos = SIDE_EVD_LENGTH;
	replace_ep(&client, &attr);
	replace_ep(&server, &attr);
}

static DAT_IB_ADDR_HANDLE expect_peer(const struct side *side, DAT_IB_EXT_TYPE type)
{
	return expect_extension(side->connect_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED, type,
				NULL)
		.remote_ah;
}

static struct peers look_up(void)
{
	DAT_EVENT request;

	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	request = expect_event(server.cr_evd, DAT_IB_UD_CONNECTION_REQUEST_EVENT);
	CHECK_OK(dat_cr_accept(request.event_data.cr_arrival_event_data.cr_handle, server.ep, 0,
			       NULL));
	return (struct peers){ expect_peer(&client, DAT_IB_UD_REMOTE_AH),
			       expect_peer(&server, DAT_IB_UD_PASSIVE_REMOTE_AH) };
}

static void send_datagram(const struct side *from, const struct side *to,
			  DAT_IB_ADDR_HANDLE *address)
{
	post_recv(to, 0, DATAGRAM_HEADER + 8, 1);
	CHECK_OK(
		dat_ib_post_send_ud(from->ep, 1, LOCAL(from->buffer, 0, 8), address, COOKIE(2), 0));
	expect_extension(from->request_evd, DAT_IB_DTO_EVENT, DAT_IB_UD_SEND, NULL);
}

static void exchange_datagrams(void)
{
	struct peers peers = look_up();

	send_datagram(&client, &server, &peers.server);
	expect_extension(server.recv_evd, DAT_IB_DTO_EVENT, DAT_IB_UD_RECV, NULL);
	send_datagram(&server, &client, &peers.client);
	expect_extension(client.recv_evd, DAT_IB_DTO_EVENT, DAT_IB_UD_RECV, NULL);
	CHECK_EQ(subnet.refusals, 0);
}

static void connect_and_talk(void)
{
	connect_sides(&client, &server);
	check_connected(&client, &server);
	CHECK_EQ(subnet.refusals, 0);
}

/* Events are handled in order, and this second one reads nothing of the port. */
static void announce(enum ibv_event_type type)
{
	inject_port_event(type, 1);
	inject_port_event(IBV_EVENT_PORT_ERR, 1);
	expect_async(&server, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, server.ia,
		     DAT_IA_OTHER_ERROR);
}

static void swap_partitions(void)
{
	subnet.pkeys[2] = subnet.pkeys[1];
	subnet.pkeys[1] = subnet.pkey;
	announce(IBV_EVENT_PKEY_CHANGE);
}

/* The connect fails, and this is what was logged. */
static const char *fail_to_reach(void)
{
	begin_capture(STDERR_FILENO);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_UNREACHABLE);
	return end_capture();
}

TEST(model, refuses_a_wrong_lid_level_header_or_index)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTR, .pkey_index = 1 };
	struct ibv_ah_attr paths[3];

	open_on_subnet();
	use_datagrams();
	look_up();
	paths[0] = paths[1] = paths[2] = subnet.last_path;
	paths[0].dlid = __builtin_bswap16(paths[0].dlid);
	paths[1].sl = 0;
	paths[2].is_global = 1;
	for (int i = 0; i < COUNT_OF(paths); i++)
		CHECK(!ibv_create_ah(newest(HELD_PD), &paths[i]));
	use_datagrams();
	CHECK_EQ(ibv_modify_qp(newest(HELD_QP), &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX), EINVAL);
	CHECK_EQ(subnet.refusals, 4);
}

TEST(model, drops_its_share_of_datagrams)
{
	struct peers peers;

	setenv("IB_MODEL_DROP_PERCENT", "50", 1);
	open_on_subnet();
	use_datagrams();
	peers = look_up();
	for (int i = 0; i < 40; i++)
		send_datagram(&client, &server, &peers.server);
	AWAIT(count_events(server.recv_evd) >= 10);
	expect_quiet(server.request_evd);
	CHECK_AT_MOST(count_events(server.recv_evd), 30);
}

TEST(path, of_a_lookup_serves_both_sides)
{
	open_on_subnet();
	use_datagrams();
	exchange_datagrams();
	CHECK_EQ(subnet.path_queries, 1);
}

TEST(path, gives_its_rate_to_the_side_that_answers)
{
	DAT_EVENT request;

	open_on_subnet();
	use_datagrams();
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	request = expect_event(server.cr_evd, DAT_IB_UD_CONNECTION_REQUEST_EVENT);
	/* With the asker gone, only one address handle is made. */
	CHECK_OK(dat_ep_free(client.ep));
	CHECK_OK(dat_cr_accept(request.event_data.cr_arrival_event_data.cr_handle, server.ep, 0,
			       NULL));
	CHECK_EQ(subnet.last_path.static_rate, PATH_RATE);
}

TEST(path, has_a_grh_where_the_port_needs_one)
{
	subnet.needs_grh = true;
	open_on_subnet();
	connect_and_talk();
	use_datagrams();
	exchange_datagrams();
}

TEST(lid, a_new_one_is_given_out)
{
	open_on_subnet();
	subnet.lid_base += 0x100;
	announce(IBV_EVENT_LID_CHANGE);
	connect_and_talk();
	use_datagrams();
	exchange_datagrams();
}

/* The endpoints, and so their QPs, are older than the change. */
TEST(partition, is_followed_by_connections)
{
	open_on_subnet();
	swap_partitions();
	connect_and_talk();
}

TEST(partition, is_followed_by_datagrams)
{
	open_on_subnet();
	use_datagrams();
	swap_partitions();
	exchange_datagrams();
}

TEST(partition, may_have_the_port_as_a_limited_member)
{
	subnet.pkeys[2] &= PARTITION_MASK;
	open_on_subnet();
	connect_and_talk();
}

TEST(partition, that_goes_is_named_and_may_come_back)
{
	open_on_subnet();
	subnet.pkeys[2] = 0x8005;
	begin_capture(STDERR_FILENO);
	announce(IBV_EVENT_PKEY_CHANGE);
	CHECK_CONTAINS(end_capture(), "port 1 of rxe0 is not in partition 0x8002");
	subnet.pkeys[3] = subnet.pkey;
	announce(IBV_EVENT_PKEY_CHANGE);
	connect_and_talk();
}

TEST(administrator, is_asked_again_while_busy)
{
	open_on_subnet();
	subnet.busy_answers = 3;
	connect_and_talk();
	CHECK_EQ(subnet.path_queries, 4);
	subnet.busy_answers = 2;
	use_datagrams();
	exchange_datagrams();
	CHECK_EQ(subnet.path_queries, 7);
}

TEST(administrator, is_asked_again_while_the_manager_changes)
{
	open_on_subnet();
	subnet.busy_answers = 3;
	subnet.busy_status = -EAGAIN;
	connect_and_talk();
	CHECK_EQ(subnet.path_queries, 4);
}

TEST(administrator, that_stays_busy_is_named)
{
	setenv("DAPL_CM_ROUTE_RETRY_COUNT", "2", 1);
	open_on_subnet();
	subnet.busy_answers = 100;
	CHECK_CONTAINS(fail_to_reach(), "the subnet administrator stays busy");
	CHECK_EQ(subnet.path_queries, 3);
}

TEST(administrator, is_not_asked_again_for_an_endpoint_that_has_gone)
{
	struct residue usual;
	int queries;

	open_connected();
	close_pair();
	usual = measure_residue();
	open_pair();
	start_listening(&server);
	subnet.busy_answers = 100;
	subnet.busy_status = -EAGAIN;
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	AWAIT(subnet.busy_answers < 100);
	CHECK_OK(dat_ep_free(client.ep));
	queries = subnet.path_queries;
	expect_quiet(server.cr_evd);
	CHECK_EQ(subnet.path_queries, queries);
	close_pair();
	check_residue(usual);
}

TEST(old_kernel, has_its_stray_mask_bits_cleared)
{
	subnet.stray_mask_bits = true;
	open_on_subnet();
	connect_and_talk();
}

TEST(old_kernel, lacks_the_option_but_takes_the_ack_timer)
{
	setenv("DAPL_ACK_TIMER", "21", 1);
	subnet.refuses_ack_option = true;
	open_on_subnet();
	connect_and_talk();
	CHECK_BOTH_QPS(timeout, 21);
}
