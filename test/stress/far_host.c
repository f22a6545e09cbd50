/* The other host of the link tests. It runs each connection's errand in a thread, until killed. */
#include <stdio.h>

#include "test/stress/far.h"

struct visit {
	struct side side;
	enum errand errand;
	struct thread thread;
};

static void lose_as_told(const struct side *side)
{
	uint8_t *byte = side->buffer.bytes;
	int percent = 0;

	for (struct tally orders = { 0 };;) {
		bool lost;

		post_recv(side, 0, 1, orders.posted++);
		if (!take_completion(side->recv_evd, &orders))
			break;
		lost = percent && packets_were_lost(side);
		percent = byte[0];
		lose_packets(side, percent);
		byte[1] = lost;
		post_send(side, 1, 1, 0);
	}
	if (percent)
		lose_packets(side, 0);
}

static void run_errand(void *argument)
{
	struct visit *visit = argument;
	struct side *side = &visit->side;
	struct tally tally = { 0 };

	if (next_event(side->connect_evd).event_number == DAT_CONNECTION_EVENT_ESTABLISHED) {
		if (visit->errand == LOSE_PACKETS)
			lose_as_told(side);
		else if (visit->errand == GREET)
			post_send(side, 0, 0, 0);
		else if (visit->errand == RECEIVE_STREAM)
			stream_in(side, &tally, UINT64_MAX);
		else if (visit->errand == SEND_STREAM)
			stream_out(side, &tally, UINT64_MAX);
		else if (visit->errand == FLOOD)
			flood_with_sends(side, &tally);
		expect_connection_end(side);
		take_remaining(visit->errand >= SEND_STREAM ? side->request_evd : side->recv_evd,
			       &tally);
	}
}

static void welcome(DAT_CR_HANDLE cr, struct visit *visit)
{
	DAT_CR_PARAM request = query_cr(cr);
	const enum errand *errand = request.private_data;

	check_filled(errand + 1, request.private_data_size - sizeof(*errand),
		     request.private_data_size);
	visit->errand = *errand;
	visit->side = stranger_to(&server);
	CHECK_OK(dat_cr_accept(cr, visit->side.ep, sizeof(struct buffer), &visit->side.buffer));
	start_thread(&visit->thread, run_errand, visit);
}

static void listen_on(DAT_CONN_QUAL qualifier)
{
	open_for_stream(&server);
	server.qualifier = qualifier;
	CHECK_OK(dat_psp_create(server.ia, qualifier, server.cr_evd, DAT_PSP_CONSUMER_FLAG,
				&server.psp));
}

__attribute__((noreturn)) static void serve(void)
{
	static struct visit visits[64];

	for (int i = 0; i < COUNT_OF(visits); i++)
		welcome(expect_cr(&server), &visits[i]);
	fail("too many connections");
}

static void serve_on_defaults(struct process parent)
{
	listen_on(DEFAULTS_QUALIFIER);
	tell(parent, &server.address, sizeof(server.address));
	serve();
}

int main(int argc, char **argv)
{
	struct far_addresses addresses;
	FILE *file;

	if (argc != 3) {
		fputs("usage: far-host ADAPTER FILE\n  Writes its addresses to FILE once it "
		      "listens.\n",
		      stderr);
		return 2;
	}
	adapter = argv[1];
	deadline_seconds = 600;
	hear(start_process(serve_on_defaults), &addresses.by_qualifier[1], sizeof(server.address));
	shorten_timeouts();
	listen_on(FAR_QUALIFIER);
	addresses.by_qualifier[0] = server.address;
	file = fopen(argv[2], "we");
	CHECK(file && fwrite(&addresses, sizeof(addresses), 1, file) == 1 && !fclose(file));
	serve();
}
