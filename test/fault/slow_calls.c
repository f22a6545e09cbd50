/* A thread that the device keeps in a long call holds up no other. */
#include "test/fault/interposer/interposer.h"
#include "test/fault/leaks.h"
#include "test/fixture/fixture.h"

/* The long calls are the client's, and its spare endpoint shares its EVDs. */
static struct side spare, spare_peer;
static struct buffer region;
static struct thread caller;
static DAT_RETURN status;

static void run_call(void *call)
{
	status = (*(DAT_RETURN(**)(void))call)();
}

static void hold_in(const char *function, DAT_RETURN (*call)(void))
{
	close_gate(function);
	start_thread(&caller, run_call, &call);
	AWAIT(gate_holds_a_thread());
}

static DAT_RETURN release(void)
{
	open_gate();
	join_thread(&caller);
	return status;
}

static void check_data_path(void)
{
	struct waiter waiter;
	DAT_EVENT event;
	DAT_COUNT more;

	expect_empty(client.recv_evd);
	CHECK_EQ(dat_evd_wait(client.recv_evd, 1000, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
	check_connected(&client, &server);

	post_write(&client, &server.buffer, 0, 100, 1);
	AWAIT(dat_evd_dequeue(client.request_evd, &event) == DAT_SUCCESS);
	CHECK_EQ(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);

	post_recv(&client, 0, 100, 2);
	start_waiter(&waiter, client.recv_evd, 1);
	post_send(&server, 0, 100, 3);
	CHECK_OK(join_waiter(&waiter));
	CHECK_EQ(waiter.event.event_data.dto_completion_event_data.user_cookie.as_64, 2);
	expect_request(&server, 3, 100);
}

static void check_objects_can_be_made(void)
{
	struct side active = stranger_to(&client), passive = sibling(&server);

	CHECK_OK(dat_pz_free(new_pz(&client)));
	connect_sides(&active, &passive);
	check_connected(&active, &passive);
	free_buffer(&active.buffer);
}

static void open_with_region(void)
{
	lengthen_timeouts();
	open_connected();
	region = (struct buffer){ .bytes = client.buffer.bytes, .size = KIB };
}

static DAT_RETURN register_region(void)
{
	return try_register_memory(&client, &region, DAT_MEM_PRIV_ALL_FLAG);
}

static DAT_RETURN free_region(void)
{
	return dat_lmr_free(region.lmr);
}

static void check_region_is_gone(void)
{
	DAT_LMR_PARAM param;

	CHECK_ERROR(dat_lmr_query(region.lmr, DAT_LMR_FIELD_ALL, &param), DAT_INVALID_HANDLE);
}

TEST(slow, registration_holds_up_nothing)
{
	open_with_region();
	hold_in("ibv_reg_mr", register_region);
	check_data_path();
	check_objects_can_be_made();
	CHECK_OK(release());
	post_write(&server, &region, 0, KIB, 1);
	expect_request(&server, 1, KIB);
}

TEST(slow, deregistration_holds_up_nothing)
{
	open_with_region();
	CHECK_OK(register_region());
	hold_in("ibv_dereg_mr", free_region);
	check_data_path();
	check_objects_can_be_made();
	CHECK_OK(release());
	check_region_is_gone();
}

static void close_client(void *unused)
{
	(void)unused;
	close_side(&client);
}

/* The held call may succeed, or find that its IA has gone. */
static void check_close_waits(struct residue usual)
{
	struct thread closer;

	start_thread(&closer, close_client, NULL);
	await_asleep(&closer);
	stay_quiet();
	CHECK(!closer.returned);
	if (release())
		CHECK_ERROR(status, DAT_INVALID_HANDLE);
	join_thread(&closer);
	check_region_is_gone();
	close_side(&server);
	check_residue(usual);
}

TEST(slow, an_abrupt_close_waits_for_a_registration)
{
	struct residue usual = usual_residue();

	open_with_region();
	hold_in("ibv_reg_mr", register_region);
	check_close_waits(usual);
}

TEST(slow, an_abrupt_close_waits_for_a_deregistration)
{
	struct residue usual = usual_residue();

	open_with_region();
	CHECK_OK(register_region());
	hold_in("ibv_dereg_mr", free_region);
	check_close_waits(usual);
}

static void open_with_spare_peer(void)
{
	lengthen_timeouts();
	open_connected();
	spare = client;
	spare_peer = stranger_to(&server);
}

static DAT_RETURN create_spare(void)
{
	return dat_ep_create(spare.ia, spare.pz, spare.recv_evd, spare.request_evd,
			     spare.connect_evd, NULL, &spare.ep);
}

static void check_while_creating(const char *function)
{
	open_with_spare_peer();
	hold_in(function, create_spare);
	check_data_path();
	CHECK_OK(release());
	connect_sides(&spare, &spare_peer);
	check_connected(&spare, &spare_peer);
}

TEST(slow, creating_a_qp_holds_up_no_data)
{
	check_while_creating("ibv_create_qp");
}

TEST(slow, readying_a_new_qp_holds_up_no_data)
{
	check_while_creating("ibv_modify_qp");
}

static DAT_RETURN free_spare(void)
{
	return dat_ep_free(spare.ep);
}

static void check_while_freeing(const char *function, bool connected)
{
	open_with_spare_peer();
	CHECK_OK(create_spare());
	if (connected)
		connect_sides(&spare, &spare_peer);
	hold_in(function, free_spare);
	check_data_path();
	CHECK_OK(release());
	if (connected)
		expect_connection_end(&spare_peer);
	check_connected(&client, &server);
}

TEST(slow, destroying_an_unconnected_qp_holds_up_no_data)
{
	check_while_freeing("ibv_destroy_qp", false);
}

TEST(slow, destroying_a_connected_qp_holds_up_no_data)
{
	check_while_freeing("ibv_destroy_qp", true);
}

TEST(slow, stopping_a_connected_qp_holds_up_no_data)
{
	check_while_freeing("ibv_modify_qp", true);
}
