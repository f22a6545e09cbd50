/* The empty writes by which we probe peers, and learn of suppressed requests. */
#include <unistd.h>

#include "test/fault/cards/cards.h"

/* DAPL_PEER_TIMEOUT_MS, and a quarter of it. */
#define TIMEOUT	  "1600"
#define PERIOD_US 400000

enum {
	CONNECTIONS = 16,
	TWO_ROUNDS = 2 * 2 * CONNECTIONS
};

static int64_t times[TWO_ROUNDS];
static _Atomic int probes;

static void note_probe(void)
{
	if (probes < TWO_ROUNDS)
		times[probes] = now_us();
	probes++;
}

static void open_watched(void)
{
	set("DAPL_PEER_TIMEOUT_MS", TIMEOUT);
	open_connected();
	model.on_empty_write = note_probe;
}

TEST(mlx4, probes_are_spread_out)
{
	int bursts = 1;

	use_card("mlx4");
	open_watched();
	for (int i = 1; i < CONNECTIONS; i++) {
		struct side active = sibling(&client), passive = sibling(&server);

		connect_sides(&active, &passive);
	}
	probes = 0;
	AWAIT(probes >= TWO_ROUNDS);
	for (int i = 1; i < TWO_ROUNDS; i++)
		bursts += times[i] - times[i - 1] > PERIOD_US / 50;
	CHECK_AT_LEAST(bursts, 8);
}

TEST(mlx4, only_idle_connections_are_probed)
{
	int64_t began, last, pauses = 0;

	use_card("mlx4");
	open_watched();
	for (began = last = now_us(); last - began < 7 * PERIOD_US; last = now_us()) {
		transfer(&client, &server, 8);
		usleep(10000);
		pauses += (now_us() - last) / (PERIOD_US / 2);
	}
	/* Each end may take a pause of this test for idleness, or one of its own thread. */
	CHECK_AT_MOST(probes, 2 * (pauses + 1));
	probes = 0;
	AWAIT(probes >= 2);
}

static void check_no_empty_write(void)
{
	set("DAPL_PEER_TIMEOUT_MS", "100");
	model.on_empty_write = note_probe;
	open_connected();
	usleep(300000);
	check_connected(&client, &server);
	CHECK_OK(try_write(&client, &server.buffer, 0, 8, 1, DAT_COMPLETION_SUPPRESS_FLAG));
	disconnect_sides(&client, &server, DAT_CLOSE_GRACEFUL_FLAG);
	expect_empty(client.request_evd);
	CHECK_EQ(probes, 0);
}

TEST(mthca, gets_no_empty_write)
{
	use_card("mthca");
	check_no_empty_write();
}

TEST(mlx4, gets_no_empty_write_with_probes_off)
{
	use_card("mlx4");
	set("DAPL_PROBES", "0");
	check_no_empty_write();
}
