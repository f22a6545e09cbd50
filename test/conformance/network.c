/* Tests that need a network to themselves. Each makes an interface whose link leads nowhere. */
#include <arpa/inet.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

#define INTERFACE "conf0"
#define ADDRESS	  "203.0.113.1"
#define VACANT	  "203.0.113.77"

static char device[16]; /* the RDMA device on the interface, or empty */

static void remove_interface(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s", device);
	if (*device && access(path, F_OK) == 0)
		CHECK(run_program("rdma link delete %s", device));
	if (if_nametoindex(INTERFACE))
		CHECK(run_program("ip link delete " INTERFACE));
}

static void need_scratch_network(void)
{
	if (!scratch_network)
		exclude("needs --scratch-network");
}

/* Makes the adapter one on a new interface, with the same provider and driver. */
static void use_new_interface(void)
{
	static char by_device[32];
	const char *driver, *suffix;

	need_scratch_network();
	open_bare(&client);
	driver = on_soft_roce(&client) ? "rxe" : on_fabric("iWARP") ? "siw" : NULL;
	if (driver)
		snprintf(device, sizeof(device), "%s9", driver);
	else if (!on_tcp(&client))
		exclude("only a software device can be made on a new interface");
	suffix = on_scm(&client) ? "s" : on_ucm(&client) ? "u" : NULL;
	close_side(&client);

	/* What an earlier test left. */
	remove_interface();
	add_interface(INTERFACE, ADDRESS);
	if (driver)
		CHECK(run_program("rdma link add %s type %s netdev " INTERFACE, device, driver));
	adapter = driver ? "ofa-v2-" INTERFACE : "tcp-" INTERFACE;
	if (suffix) {
		snprintf(by_device, sizeof(by_device), "ofa-v2-%s-1%s", device, suffix);
		adapter = by_device;
		setenv("DAPL_SCM_NETDEV", INTERFACE, 1);
	}
}

static void open_pair_once_up(void)
{
	await_adapter();
	open_pair();
}

static void need_vacant_addresses(void)
{
	open_bare(&client);
	if (on_ucm(&client))
		exclude("ucm cannot tell a vacant address from a slow peer");
	close_side(&client);
}

static void connect_to_nobody(DAT_TIMEOUT timeout)
{
	struct side nobody = { .address = client.address, .qualifier = 4000 };

	CHECK_EQ(inet_pton(AF_INET, VACANT, &nobody.address.v4.sin_addr), 1);
	CHECK_OK(try_connect(&client, &nobody, timeout, 0, NULL));
}

TEST(network, unconnected_endpoints_take_no_port)
{
	DAT_PSP_HANDLE psp;

	need_scratch_network();
	open_side(&server);
	for (int i = 0; i < 1000; i++)
		new_ep(&server, NULL);
	for (DAT_CONN_QUAL qualifier = 45278; qualifier <= 45405; qualifier++)
		CHECK_OK(dat_psp_create(server.ia, qualifier, server.cr_evd, 0, &psp));
}

TEST(network, vacant_address_is_unreachable_at_the_timeout_with_one_log_line)
{
	const char *log;
	int64_t began;

	lengthen_timeouts();
	need_vacant_addresses();
	use_new_interface();
	/* Or else the kernel would give up in 3 s, with the same event. */
	CHECK(run_program("ip ntable change name arp_cache dev " INTERFACE " retrans 3600000"));
	open_pair_once_up();
	begin_capture(STDERR_FILENO);
	began = now_us();
	connect_to_nobody(200000);
	expect_connection(&client, DAT_CONNECTION_EVENT_UNREACHABLE);
	check_timed_out(began, 200000);
	CHECK_EQ(ep_state(client.ep), DAT_EP_STATE_DISCONNECTED);
	expect_quiet(client.connect_evd);
	log = end_capture();
	CHECK_EQ(count_lines(log), 1);
	CHECK_CONTAINS(log, "UNREACHABLE");
	CHECK_CONTAINS(log, "peer " VACANT);
	CHECK_CONTAINS(log, adapter);
	CHECK_CONTAINS(log, " (" ADDRESS ", port up)");

	/* Nor does such an attempt hold up an abort. */
	CHECK_OK(dat_ep_reset(client.ep));
	connect_to_nobody(DAT_TIMEOUT_INFINITE);
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_queued(client.connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	CHECK_OK(dat_ep_reset(client.ep));
	connect_sides(&client, &server);
}

TEST(network, port_down_and_up_are_told_to_every_ia)
{
	use_new_interface();
	open_pair_once_up();
	CHECK(run_program("ip link set " INTERFACE " down"));
	expect_async(&client, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, client.ia,
		     DAT_IA_OTHER_ERROR);
	expect_async(&server, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, server.ia,
		     DAT_IA_OTHER_ERROR);
	CHECK(on_tcp(&client) || attribute_is(&client, "DAT_IB_PORT_STATUS", "DOWN"));
	CHECK(run_program("ip link set " INTERFACE " up"));
	CHECK_EQ(expect_event(client.async_evd, DAT_HA_UP_TO_MULTI_PATH)
			 .event_data.asynch_error_event_data.dat_handle,
		 client.ia);
	CHECK(on_tcp(&client) || attribute_is(&client, "DAT_IB_PORT_STATUS", "ACTIVE"));
}

TEST(network, a_connect_that_fails_says_that_the_port_is_down)
{
	need_vacant_addresses();
	use_new_interface();
	open_pair_once_up();
	CHECK(run_program("ip link set " INTERFACE "p down"));
	expect_async(&client, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, client.ia,
		     DAT_IA_OTHER_ERROR);
	begin_capture(STDERR_FILENO);
	connect_to_nobody(200000);
	expect_connection(&client, DAT_CONNECTION_EVENT_UNREACHABLE);
	CHECK_CONTAINS(end_capture(), ADDRESS ", port down)");
}

TEST(network, a_name_that_was_tried_before_its_device_came_gets_its_own_manager)
{
	DAT_EVD_HANDLE evd = NULL;
	DAT_IA_HANDLE ia;

	use_dat_conf("late u2.0 nonthreadsafe default libdaploscm.so.2 dapl.2.0 \"rxe9 1\" \"\"\n");
	need_scratch_network();
	open_bare(&client);
	if (!on_scm(&client))
		exclude("only an scm or ucm line has a choice of managers, and one shows it");
	close_side(&client);
	snprintf(device, sizeof(device), "rxe9");
	remove_interface();
	CHECK_ERROR(dat_ia_open("late", 8, &evd, &ia), DAT_INVALID_ADDRESS);
	use_new_interface();
	adapter = "late";
	open_pair_once_up();
	CHECK(on_scm(&client));
}

/* A RoCE port's GID table fills in the order in which the addresses come. */
TEST(network, connects_after_its_address_has_moved_in_the_gid_table)
{
	use_new_interface();
	open_pair_once_up();
	if (!on_scm(&client))
		exclude("only scm chooses a GID itself");
	CHECK(run_program("ip address delete " ADDRESS "/24 dev " INTERFACE));
	CHECK(run_program("ip address add 192.0.2.1/24 dev " INTERFACE));
	CHECK(run_program("ip address add " ADDRESS "/24 dev " INTERFACE));
	CHECK(run_program("ip address delete 192.0.2.1/24 dev " INTERFACE));
	expect_quiet(client.async_evd);
	connect_sides(&client, &server);
	check_connected(&client, &server);
}

static void lose_the_device(struct process parent)
{
	DAT_EVENT event;

	open_pair_once_up();
	connect_sides(&client, &server);
	post_recv(&server, 0, 8, 1);
	meet(parent);
	do
		event = next_event(server.async_evd);
	while (event.event_number == DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR);
	CHECK_EQ(event.event_number, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	CHECK_EQ(event.event_data.asynch_error_event_data.dat_handle, server.ia);
	expect_connection_end(&server);
	expect_connection_end(&client);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	close_pair();
}

TEST(network, lost_device_breaks_every_connection)
{
	struct process user;

	use_new_interface();
	if (!strstr(adapter, INTERFACE)) {
		remove_interface();
		exclude("Soft-RoCE tells only rdma_cm of its removal; the fault tests inject a "
			"card's event");
	}
	/* The removal waits for librdmacm's descriptor, which lasts as long as its process. */
	user = start_process(lose_the_device);
	meet(user);
	remove_interface();
	join_process(user);
}
