/* Which interface an adapter is on. These run in a network namespace of their own. */
#include <net/if.h>

#include "test/tcp/peer.h"

TEST(address, link_local_twins_are_different_adapters)
{
	use_dat_conf(
		"v0 u2.0 nonthreadsafe default libdapltcp.so.2 dapl.2.0 \"fe80::1%v0 0\" \"\"\n"
		"v1 u2.0 nonthreadsafe default libdapltcp.so.2 dapl.2.0 \"fe80::1%v1 0\" \"\"\n");
	CHECK(run_program("ip link add v0 type veth peer name v1"));
	for (int n = 0; n < 2; n++) {
		CHECK(run_program("ip link set dev v%d addrgenmode none", n));
		CHECK(run_program("ip link set dev v%d up", n));
		CHECK(run_program("ip address add fe80::1/64 dev v%d nodad", n));
	}
	adapter = "v0";
	await_adapter();
	open_bare(&client);
	adapter = "v1";
	await_adapter();
	open_bare(&server);
	CHECK_EQ(client.address.v6.sin6_scope_id, if_nametoindex("v0"));
	CHECK_EQ(server.address.v6.sin6_scope_id, if_nametoindex("v1"));
}

TEST(address, with_no_carrier_is_logged_as_down)
{
	CHECK(run_program("ip link add dark up type veth peer name darkp"));
	CHECK(run_program("ip address add 203.0.113.1/24 dev dark"));
	adapter = "tcp-dark";
	open_pair();
	server.qualifier = free_qualifier(&server);
	begin_capture(STDERR_FILENO);
	CHECK_OK(try_connect(&client, &server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	CHECK_CONTAINS(end_capture(), "port down");
}

TEST(address, any_on_loopback_is_watched)
{
	use_dat_conf(
		"two u2.0 nonthreadsafe default libdapltcp.so.2 dapl.2.0 \"127.0.0.2 0\" \"\"\n");
	adapter = "two";
	open_bare(&client);
	CHECK(run_program("ip link set lo down"));
	expect_async(&client, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, client.ia,
		     DAT_IA_OTHER_ERROR);
	CHECK(run_program("ip link set lo up"));
	expect_async(&client, DAT_HA_UP_TO_MULTI_PATH, client.ia, DAT_IA_OTHER_ERROR);
}
