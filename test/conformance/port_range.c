/* DAPL_PORT_MIN and DAPL_PORT_MAX. Each case has ports of its own, below the kernel's range. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "test/conformance/conformance.h"

static unsigned first_port;

static void set_bound(const char *name, unsigned port)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", port);
	setenv(name, text, 1);
}

/* The pid parts the runs that share a guest. */
static void open_in_range(unsigned min_offset, unsigned max_offset)
{
	first_port = 20000 + (unsigned)getpid() % 1000 * 8;
	set_bound("DAPL_PORT_MIN", first_port + min_offset);
	set_bound("DAPL_PORT_MAX", first_port + max_offset);
	open_pair();
	if (on_ucm(&client))
		exclude("ucm uses no ports");
}

static unsigned listen_for_offset(struct side *side)
{
	side->psp = NULL;
	start_listening(side);
	return (unsigned)side->qualifier + (on_scm(side) ? 1000 : 0) - first_port;
}

TEST(port_range, listeners_fill_it_and_go_no_further)
{
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;
	unsigned taken = 0;

	open_in_range(0, 2);
	for (int i = 0; i < 3; i++) {
		unsigned offset = listen_for_offset(&server);

		CHECK_AT_MOST(offset, 2);
		taken |= 1U << offset;
	}
	CHECK_EQ(taken, 7);
	begin_capture(STDERR_FILENO);
	CHECK_ERROR(dat_psp_create_any(server.ia, &qualifier, server.cr_evd, DAT_PSP_CONSUMER_FLAG,
				       &psp),
		    DAT_CONN_QUAL_UNAVAILABLE);
	CHECK_CONTAINS(end_capture(), "widen DAPL_PORT_MIN");
	/* A qualifier that the program names is not ours to choose. */
	CHECK_OK(dat_psp_create(server.ia, first_port + 7, server.cr_evd, DAT_PSP_CONSUMER_FLAG,
				&psp));
}

TEST(port_range, connections_come_from_its_free_ports)
{
	unsigned taken;

	open_in_range(0, 4);
	taken = 1U << listen_for_offset(&server);
	for (int i = 0; i < 4; i++) {
		struct side active = sibling(&client), passive = sibling(&server);
		DAT_CR_HANDLE cr = request_connection(&active, &passive);
		DAT_CONN_QUAL port = query_cr(cr).remote_port_qual;

		CHECK_AT_MOST((unsigned)port - first_port, 4);
		taken |= 1U << (port - first_port);
		accept_connection(cr, &active, &passive);
		CHECK_EQ(query_ep(active.ep).local_port_qual, port);
		check_connected(&active, &passive);
	}
	CHECK_EQ(taken, 0x1f);
}

TEST(port_range, connect_fails_rather_than_leave_it)
{
	DAT_RETURN status;

	open_in_range(0, 0);
	CHECK_EQ(listen_for_offset(&server), 0);
	begin_capture(STDERR_FILENO);
	status = try_connect(&client, &server, DEADLINE_US, 0, NULL);
	if (on_tcp(&client) || on_scm(&client))
		CHECK_ERROR(status, DAT_INSUFFICIENT_RESOURCES);
	else
		expect_connection(&client, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	CHECK_CONTAINS(end_capture(), "widen DAPL_PORT_MIN");
	expect_quiet(server.cr_evd);
}

TEST(port_range, sockets_share_a_port_when_none_is_free)
{
	struct side second, other;
	DAT_CR_HANDLE cr;

	open_in_range(0, 2);
	if (!on_tcp(&client) && !on_scm(&client))
		exclude("rdma_cm gives each connection a port of its own");
	second = sibling(&client);
	other = sibling(&server);
	listen_for_offset(&server);
	listen_for_offset(&other);
	connect_sides(&client, &server);
	cr = request_connection(&second, &other);
	CHECK_EQ(query_cr(cr).remote_port_qual, query_ep(client.ep).local_port_qual);
	accept_connection(cr, &second, &other);
	check_connected(&second, &other);
}

TEST(port_range, bounds_in_the_wrong_order_are_exchanged)
{
	open_in_range(1, 0);
	CHECK_EQ(listen_for_offset(&server) + listen_for_offset(&server), 1);
}
