/* A crowded host: far more processes than CPUs, each connected to every other. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "test/stress/stress.h"

enum {
	RANKS = 64,
	ROUNDS = 3,
};

static const size_t sizes[ROUNDS] = { 8, 20 * KIB, 130 * KIB };

static struct side *ranks; /* shared */
static int rank;
static DAT_EP_HANDLE eps[RANKS];

static void accept_higher_ranks(void)
{
	for (int i = rank + 1; i < RANKS; i++) {
		DAT_CR_HANDLE cr = expect_cr(&server);

		CHECK_OK(dat_cr_accept(cr, eps[*(int *)query_cr(cr).private_data], 0, NULL));
	}
}

static void connect_to_all(void)
{
	for (int other = 0; other < RANKS; other++) {
		eps[other] = server.ep = new_ep(&server, NULL);
		if (other < rank)
			CHECK_OK(try_connect(&server, &ranks[other], DAT_TIMEOUT_INFINITE,
					     sizeof(rank), &rank));
	}
	accept_higher_ranks();
	for (int i = 1; i < RANKS; i++)
		expect_event(server.connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
}

/* Half of the ranks poll, as MPIs do, and half sleep. */
static DAT_DTO_COMPLETION_EVENT_DATA take_success(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;

	if (rank % 2)
		event = next_event(evd);
	while (rank % 2 == 0 && dat_evd_dequeue(evd, &event))
		sched_yield();
	CHECK_EQ(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
	return event.event_data.dto_completion_event_data;
}

static void exchange(size_t size, unsigned seed)
{
	fill(server.buffer.bytes + rank * size, size, seed + rank);
	for (int step = 1; step < RANKS; step++) {
		int other = (rank + step) % RANKS;

		server.ep = eps[other];
		post_recv(&server, other * size, size, other);
		post_send(&server, rank * size, size, other);
	}
	for (int i = 1; i < RANKS; i++) {
		uint64_t other = take_success(server.recv_evd).user_cookie.as_64;

		check_filled(server.buffer.bytes + other * size, size, seed + other);
		take_success(server.request_evd);
	}
}

static void run_rank(struct process parent)
{
	open_side(&server);
	replace_buffer(&server, RANKS * sizes[ROUNDS - 1], DAT_MEM_PRIV_ALL_FLAG);
	start_listening(&server);
	ranks[rank] = server;
	meet(parent);
	meet(parent);
	connect_to_all();
	tell(parent, &(int){ count_rings() }, sizeof(int));
	for (int round = 0; round < ROUNDS; round++)
		exchange(sizes[round], round * RANKS);
	meet(parent);
	close_side(&server);
}

TEST(crowd, sixty_four_processes_finish_an_all_to_all)
{
	struct process processes[RANKS];

	if (strcmp(adapter, "tcp-lo") != 0)
		exclude("it is about processes that share a host's CPUs, and too slow to emulate");
	ranks = shared_memory(RANKS * sizeof(*ranks));
	for (rank = 0; rank < RANKS; rank++) {
		processes[rank] = start_process(run_rank);
		meet(processes[rank]);
	}
	for (int i = 0; i < RANKS; i++)
		meet(processes[i]);
	for (int i = 0, rings; i < RANKS; i++) {
		hear(processes[i], &rings, sizeof(rings));
		CHECK_EQ(rings, getenv("DAPL_TCP_SHM") ? 0 : RANKS - 1);
	}
	for (int i = 0; i < RANKS; i++)
		meet(processes[i]);
	for (int i = 0; i < RANKS; i++)
		join_process(processes[i]);
}
