/* What job scripts set for the path, and a subnet manager's changes. On the InfiniBand model. */
#include <stdlib.h>

#include "test/fault/infiniband/model.h"
#include "test/fault/interposer/rdma.h"
#include "test/fixture/fixture.h"

static void open_in_partition(void)
{
	setenv("DAPL_IB_PKEY", "0x8002", 1);
	setenv("DAPL_IB_SL", "3", 1);
	allow_injection();
	open_pair();
	CHECK(on_scm(&client) || on_ucm(&client));
}

TEST(paths, have_the_partition_and_service_level_that_are_set)
{
	open_in_partition();
	connect_sides(&client, &server);
	check_connected(&client, &server);
	CHECK_EQ(subnet.last_path.sl, 3);
	CHECK_EQ(subnet.last_path.is_global, 0);
	CHECK_EQ(subnet.refusals, 0);
	CHECK_EQ(subnet.path_queries, 0);
}

TEST(paths, have_the_first_partition_and_level_by_default)
{
	subnet.pkey = subnet.pkeys[0];
	subnet.service_level = 0;
	open_connected();
	check_connected(&client, &server);
	CHECK_EQ(subnet.refusals, 0);
}

TEST(paths, avoid_a_first_partition_of_which_the_port_is_a_limited_member)
{
	subnet.pkeys[0] &= PARTITION_MASK;
	subnet.pkeys[1] &= PARTITION_MASK;
	subnet.service_level = 0;
	open_connected();
	check_connected(&client, &server);
	CHECK_EQ(subnet.refusals, 0);
}

TEST(paths, have_a_global_route_header_if_it_is_asked_for)
{
	DAT_CR_HANDLE cr;

	setenv("DAPL_GLOBAL_ROUTING", "1", 1);
	setenv("DAPL_HOP_LIMIT", "9", 1);
	setenv("DAPL_TCLASS", "40", 1);
	open_in_partition();
	/* As on OFA, ucm's own messages have none. */
	cr = request_connection(&client, &server);
	subnet.needs_grh = true;
	accept_connection(cr, &client, &server);
	check_connected(&client, &server);
	CHECK_EQ(subnet.last_path.grh.hop_limit, 9);
	CHECK_EQ(subnet.last_path.grh.traffic_class, 40);
}

TEST(paths, follow_a_partition_that_moves_in_the_table)
{
	struct side active, passive;

	/* So that ucm's own messages go there too. */
	subnet.pkeys[0] &= PARTITION_MASK;
	open_in_partition();
	connect_sides(&client, &server);
	active = sibling(&client);
	passive = sibling(&server);
	subnet.pkeys[3] = subnet.pkeys[2];
	subnet.pkeys[2] = 0x8005;
	inject_port_event(IBV_EVENT_PKEY_CHANGE, 1);
	/* This one is reported, which shows that the first has been taken. */
	inject_port_event(IBV_EVENT_PORT_ACTIVE, 1);
	expect_event(client.async_evd, DAT_HA_UP_TO_MULTI_PATH);
	connect_sides(&active, &passive);
	check_connected(&active, &passive);
	CHECK_EQ(subnet.refusals, 0);
}
