/* The device's asynchronous events. Each must name its object, and leave the others alone. */
#include <unistd.h>

#include "test/fault/interposer/rdma.h"

#include "test/fault/leaks.h"
#include "test/fixture/fixture.h"

#define INTERNAL_ERROR DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR

static struct side bystander, bystanders_peer;

static void open_for_injection(void)
{
	allow_injection();
	open_pair();
	start_listening(&server);
}

static struct side with_own_evds(const struct side *side)
{
	struct side copy = *side;

	copy.connect_evd = new_evd(side, 8, DAT_EVD_CONNECTION_FLAG);
	copy.recv_evd = copy.request_evd = new_evd(side, 8, DAT_EVD_DTO_FLAG);
	return sibling(&copy);
}

static void connect_bystanders(void)
{
	bystander = with_own_evds(&client);
	bystanders_peer = with_own_evds(&server);
	connect_sides(&bystander, &bystanders_peer);
}

static void check_nothing_else_happened(void)
{
	check_connected(&bystander, &bystanders_peer);
	expect_empty(client.async_evd);
	expect_empty(server.async_evd);
}

TEST(async, qp_errors_name_the_endpoint)
{
	static const enum ibv_event_type errors[] = { IBV_EVENT_QP_FATAL, IBV_EVENT_QP_REQ_ERR,
						      IBV_EVENT_QP_ACCESS_ERR };

	open_for_injection();
	connect_bystanders();
	replace_ep(&server, NULL); /* so that its QP is the newest */
	for (int i = 0; i < COUNT_OF(errors); i++) {
		connect_sides(&client, &server);
		post_recv(&server, 0, 8, 1);
		inject_object_event(errors[i], newest(HELD_QP));
		expect_async(&server, DAT_ASYNC_ERROR_EP_BROKEN, server.ep, DAT_EP_OTHER_ERROR);
		expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
		expect_status(server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
		expect_connection_end(&client);
		check_nothing_else_happened();
		CHECK_OK(dat_ep_reset(client.ep));
		CHECK_OK(dat_ep_reset(server.ep));
	}
}

/* A real overflow, of a CQ that is smaller than it says. */
TEST(async, cq_error_names_the_evd)
{
	DAT_CR_HANDLE cr;

	open_for_injection();
	connect_bystanders();
	cr = request_connection(&client, &server);
	server.request_evd = server.recv_evd = new_evd(&server, 8, DAT_EVD_DTO_FLAG);
	quirks.cqs_overflow = true;
	replace_ep(&server, NULL);
	accept_connection(cr, &client, &server);
	for (int n = 0; n < 16; n++)
		post_recv(&server, 0, 8, n);
	for (int n = 0; n < 16; n++)
		post_send(&client, 0, 8, n);
	expect_async(&server, DAT_ASYNC_ERROR_EVD_OVERFLOW, server.recv_evd, DAT_EVD_OTHER_ERROR);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	expect_connection_end(&client);
	for (int n = 0; n < 16; n++)
		CHECK_EQ(next_event(server.recv_evd)
				 .event_data.dto_completion_event_data.user_cookie.as_64,
			 n);
	expect_empty(server.recv_evd);
	expect_empty(client.async_evd);
	check_connected(&bystander, &bystanders_peer);
}

TEST(async, failed_poll_is_an_error_and_ends_the_connections_that_it_served)
{
	DAT_EVENT event;
	DAT_COUNT more;

	open_connected();
	quirks.polls_fail = true;
	for (int i = 0; i < 2; i++) {
		CHECK_ERROR(dat_evd_dequeue(server.recv_evd, &event), DAT_INTERNAL_ERROR);
		CHECK_ERROR(dat_evd_wait(server.recv_evd, i ? DAT_TIMEOUT_INFINITE : 0, 1, &event,
					 &more),
			    DAT_INTERNAL_ERROR);
	}
	/* Every CQ fails, so any other that was polled first has its event too. */
	while ((event = expect_event(server.async_evd, DAT_ASYNC_ERROR_EVD_OVERFLOW))
		       .event_data.asynch_error_event_data.dat_handle != server.recv_evd)
		continue;
	CHECK_EQ(event.event_data.asynch_error_event_data.reason, DAT_EVD_OTHER_ERROR);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	expect_connection_end(&client);

	quirks.polls_fail = false;
	expect_empty(server.recv_evd);
	CHECK_OK(dat_ep_reset(client.ep));
	CHECK_OK(dat_ep_reset(server.ep));
	connect_sides(&client, &server);
	check_connected(&client, &server);
}

TEST(async, failed_poll_wakes_a_waiter_and_flushes_what_it_may_have_lost)
{
	struct waiter waiter;

	open_connected();
	post_recv(&server, 0, 8, 1);
	start_waiter(&waiter, server.recv_evd, 2);
	quirks.polls_fail = true;
	CHECK_ERROR(join_waiter(&waiter), DAT_INTERNAL_ERROR);
	expect_connection_end(&server);
	expect_status(server.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
}

TEST(async, srq_error_names_the_srq)
{
	DAT_SRQ_HANDLE srq;
	DAT_SRQ_PARAM param;

	open_for_injection();
	connect_bystanders();
	new_srq(&server, 4);
	srq = new_srq(&server, 4);
	use_srq(&server, srq);
	connect_sides(&client, &server);
	inject_object_event(IBV_EVENT_SRQ_ERR, newest(HELD_SRQ));
	expect_async(&server, INTERNAL_ERROR, srq, DAT_SRQ_OTHER_ERROR);
	expect_async(&server, DAT_ASYNC_ERROR_EP_BROKEN, server.ep, DAT_EP_OTHER_ERROR);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	CHECK_OK(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
	CHECK_EQ(param.srq_state, DAT_SRQ_STATE_ERROR);
	check_nothing_else_happened();
}

TEST(async, another_ports_events_are_not_ours)
{
	open_for_injection();
	connect_bystanders();
	inject_port_event(IBV_EVENT_PORT_ERR, 2);
	inject_port_event(IBV_EVENT_PORT_ACTIVE, 1);
	expect_async(&client, DAT_HA_UP_TO_MULTI_PATH, client.ia, DAT_IA_OTHER_ERROR);
	expect_async(&server, DAT_HA_UP_TO_MULTI_PATH, server.ia, DAT_IA_OTHER_ERROR);
	check_nothing_else_happened();
}

/* Soft-RoCE keeps that call for 50 s if one of the QP's packets is stuck on the dead link. */
TEST(async, destroying_a_qp_on_a_dead_port_holds_up_nothing)
{
	struct residue usual;

	allow_injection();
	usual = usual_residue();
	open_connected();
	connect_bystanders();
	inject_port_event(IBV_EVENT_PORT_ERR, 1);
	expect_async(&client, INTERNAL_ERROR, client.ia, DAT_IA_OTHER_ERROR);
	post_recv(&client, 0, 8, 1);
	close_gate("ibv_destroy_qp");
	CHECK_OK(dat_ep_disconnect(client.ep, DAT_CLOSE_ABRUPT_FLAG));
	AWAIT(gate_holds_a_thread());
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
	expect_connection_end(&client);
	expect_connection_end(&server);
	check_connected(&bystander, &bystanders_peer);
	close_pair();
	open_gate();
	check_residue(usual);
}

/* The kernel tells every id on the interface, and only when a bond fails over. */
TEST(async, address_change_is_told_once_to_each_ia)
{
	open_for_injection();
	connect_bystanders();
	for (int i = 0; i < count_held(HELD_CM_ID); i++)
		inject_cm_event(RDMA_CM_EVENT_ADDR_CHANGE, held(HELD_CM_ID, i));
	expect_async(&client, INTERNAL_ERROR, client.ia, DAT_IA_OTHER_ERROR);
	expect_async(&server, INTERNAL_ERROR, server.ia, DAT_IA_OTHER_ERROR);
	connect_sides(&client, &server);
	check_nothing_else_happened();
}

TEST(async, fatal_error_breaks_every_connection)
{
	open_for_injection();
	connect_sides(&client, &server);
	post_recv(&client, 0, 8, 1);
	inject_port_event(IBV_EVENT_DEVICE_FATAL, 0);
	expect_async(&client, DAT_ASYNC_ERROR_IA_CATASTROPHIC, client.ia,
		     DAT_IA_CATASTROPHIC_ERROR);
	expect_async(&server, DAT_ASYNC_ERROR_IA_CATASTROPHIC, server.ia,
		     DAT_IA_CATASTROPHIC_ERROR);
	expect_connection(&client, DAT_CONNECTION_EVENT_BROKEN);
	expect_connection(&server, DAT_CONNECTION_EVENT_BROKEN);
	expect_status(client.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
}

static void inject_errors(void)
{
	inject_object_event(IBV_EVENT_QP_FATAL, newest(HELD_QP));
	inject_object_event(IBV_EVENT_CQ_ERR, newest(HELD_CQ));
	inject_port_event(IBV_EVENT_PORT_ERR, 1);
}

/* Up to the port's, which comes last. The others' objects may have been freed first. */
static void take_errors(const struct side *victim)
{
	DAT_HANDLE named;

	while ((named = next_event(server.async_evd)
				.event_data.asynch_error_event_data.dat_handle) != server.ia)
		CHECK(named == victim->ep || named == victim->recv_evd);
}

TEST(async, errors_race_with_freeing)
{
	struct residue usual;

	allow_injection();
	usual = usual_residue();
	open_pair();
	for (int round = 0; round < 24; round++) {
		struct side active = sibling(&client), victim = with_own_evds(&server);

		connect_sides(&active, &victim);
		post_recv(&victim, 0, 8, 1);
		inject_errors();
		/* Each round gives the progress thread a longer start. */
		usleep(round * round * 5);
		CHECK_OK(dat_ep_free(victim.ep));
		expect_status(victim.recv_evd, 1, DAT_DTO_ERR_FLUSHED);
		expect_empty(victim.recv_evd);
		CHECK_OK(dat_evd_free(victim.recv_evd));
		take_errors(&victim);
		expect_async(&client, INTERNAL_ERROR, client.ia, DAT_IA_OTHER_ERROR);
		expect_connection_end(&active);
		CHECK_OK(dat_ep_free(active.ep));
	}
	close_pair();
	check_residue(usual);
}
