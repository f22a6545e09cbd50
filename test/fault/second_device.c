/* A real device goes down, and then away, while another is in use. */
#include "test/fault/guest.h"
#include "test/fault/leaks.h"
#include "test/fixture/fixture.h"

#define INTERFACE "fault0"
#define DEVICE	  "rxe8"

static void expect_past_port_events(const struct side *side, unsigned number)
{
	DAT_EVENT event;

	do {
		event = next_event(side->async_evd);
		CHECK_EQ(event.event_data.asynch_error_event_data.dat_handle, side->ia);
	} while (event.event_number == DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR);
	CHECK_EQ(event.event_number, number);
}

static void lose_second_device(struct process remover)
{
	struct side bystander, bystanders_peer;
	struct waiter waiter;

	open_side(&bystander);
	open_side(&bystanders_peer);
	connect_sides(&bystander, &bystanders_peer);
	add_interface(INTERFACE, "192.0.2.1");
	CHECK(run_program("rdma link add " DEVICE " type rxe netdev " INTERFACE));
	adapter = "ofa-v2-" INTERFACE;
	await_adapter();
	open_connected();

	CHECK(run_program("ip link set " INTERFACE " down"));
	expect_async(&server, DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, server.ia,
		     DAT_IA_OTHER_ERROR);
	CHECK(run_program("ip link set " INTERFACE " up"));
	expect_past_port_events(&server, DAT_HA_UP_TO_MULTI_PATH);
	while (count_events(server.async_evd))
		expect_queued(server.async_evd, DAT_HA_UP_TO_MULTI_PATH);

	post_recv(&server, 0, 8, 1);
	start_waiter(&waiter, server.recv_evd, 1);
	meet(remover);
	expect_past_port_events(&server, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	CHECK_OK(join_waiter(&waiter));
	CHECK_EQ(waiter.event.event_data.dto_completion_event_data.status, DAT_DTO_ERR_FLUSHED);
	expect_connection_end(&server);
	close_pair();

	check_connected(&bystander, &bystanders_peer);
	expect_empty(bystander.async_evd);
	close_side(&bystander);
	close_side(&bystanders_peer);
	measure_residue();
}

TEST(second_device, goes_down_and_away_without_the_first)
{
	struct process user;

	need_guest();
	user = start_process(lose_second_device);
	meet(user);
	/* This returns when the user exits: librdmacm keeps the device open until then. */
	CHECK(run_program("rdma link delete " DEVICE));
	join_process(user);
	CHECK(run_program("ip link delete " INTERFACE));
}
