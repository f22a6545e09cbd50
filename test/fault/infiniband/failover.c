/* An address moves to another device, as under a bond that fails over. */
#include <stdio.h>
#include <unistd.h>

#include "test/fault/guest.h"
#include "test/fixture/fixture.h"

#define ADDRESS "192.0.2.1"
#define GIDS	"/sys/class/infiniband/rxe7/ports/1/gids/"

static void add_device(int number, const char *address)
{
	char name[16];

	snprintf(name, sizeof(name), "slave%d", number);
	add_interface(name, address);
	CHECK(run_program("rdma link add rxe%d type rxe netdev %s", number, name));
}

static void outlive_failover(struct process parent)
{
	struct side old_client, old_server;
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;
	const char *log;

	(void)parent;
	use_dat_conf("bond u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 \"" ADDRESS
		     " 0\" \"\"\n");
	adapter = "bond";
	await_adapter();
	open_side(&old_client);
	open_side(&old_server);
	start_listening(&old_server);
	CHECK(run_program("ip address flush dev slave6"));
	CHECK(run_program("ip address add " ADDRESS "/24 dev slave7"));
	AWAIT(run_program("grep -qs ffff:c000:0201 " GIDS "1 " GIDS "2 " GIDS "3"));

	begin_capture(STDERR_FILENO);
	CHECK_OK(try_connect(&old_client, &old_server, DAT_TIMEOUT_INFINITE, 0, NULL));
	expect_connection(&old_client, DAT_CONNECTION_EVENT_UNREACHABLE);
	log = end_capture();
	CHECK_CONTAINS(log, ADDRESS " has moved from port 1 of rxe6 to port 1 of rxe7");
	CHECK_CONTAINS(log, "this adapter's address has moved to another port");
	CHECK_ERROR(dat_psp_create_any(old_server.ia, &qualifier, old_server.cr_evd,
				       DAT_PSP_CONSUMER_FLAG, &psp),
		    DAT_INSUFFICIENT_RESOURCES);

	/* The old ones are still open. */
	open_connected();
	check_connected(&client, &server);
	close_pair();
	close_side(&old_client);
	close_side(&old_server);
}

TEST(failover, old_adapters_say_why_and_new_ones_work)
{
	need_guest();
	add_device(6, ADDRESS);
	add_device(7, "203.0.113.1");
	/* librdmacm keeps a device open until its process exits. */
	join_process(start_process(outlive_failover));
	for (int number = 6; number <= 7; number++) {
		CHECK(run_program("rdma link delete rxe%d", number));
		CHECK(run_program("ip link delete slave%d", number));
	}
}
