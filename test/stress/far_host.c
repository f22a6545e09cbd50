/* The other host of the link tests. It runs each connection's errand in a thread, until killed. */
#include <stdio.h>
#include <stdlib.h>

#include "test/stress/far.h"

struct visit {
	struct side side;
	enum errand errand;
	struct thread thread;
};

/* An empty message says that it has begun. */
static void begin_losing(const struct side *side)
{
	lose_packets(side, 1);
	post_send(side, 0, 0, 0);
}

static void run_errand(void *argument)
{
	struct visit *visit = argument;
	struct side *side = &visit->side;
	struct tally tally = { 0 };

	if (next_event(side->connect_evd).event_number == DAT_CONNECTION_EVENT_ESTABLISHED) {
		if (visit->errand == LOSE_PACKETS)
			begin_losing(side);
		else if (visit->errand == RECEIVE_STREAM)
			stream_in(side, &tally, UINT64_MAX);
		else if (visit->errand == SEND_STREAM)
			stream_out(side, &tally, UINT64_MAX);
		expect_connection_end(side);
		take_remaining(visit->errand == SEND_STREAM ? side->request_evd : side->recv_evd,
			       &tally);
	}
	if (visit->errand == LOSE_PACKETS)
		lose_packets(side, 0);
}

static void welcome(DAT_CR_HANDLE cr, struct visit *visit)
{
	visit->errand = *(const enum errand *)query_cr(cr).private_data;
	visit->side = stranger_to(&server);
	CHECK_OK(dat_cr_accept(cr, visit->side.ep, sizeof(struct buffer), &visit->side.buffer));
	start_thread(&visit->thread, run_errand, visit);
}

int main(int argc, char **argv)
{
	static struct visit visits[64];

	if (argc != 3) {
		fputs("usage: far-host ADAPTER FILE\n  Makes FILE once it listens.\n", stderr);
		return 2;
	}
	adapter = argv[1];
	deadline_seconds = 600;
	shorten_timeouts();
	open_for_stream(&server);
	server.qualifier = FAR_QUALIFIER;
	CHECK_OK(dat_psp_create(server.ia, FAR_QUALIFIER, server.cr_evd, DAT_PSP_CONSUMER_FLAG,
				&server.psp));
	CHECK(run_program("touch %s", argv[2]));
	for (int i = 0; i < COUNT_OF(visits); i++)
		welcome(expect_cr(&server), &visits[i]);
	fail("too many connections");
}
