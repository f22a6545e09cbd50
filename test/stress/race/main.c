/* The randomised test's command line, its check for leaks, and its watchdog. */
#include <getopt.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dat/common/record.h"
#include "test/fixture/heap.h"
#include "test/fixture/stack.h"
#include "test/stress/race/round.h"

/* The pools of handles grow to their peak and stay. */
#define HEAP_GROWTH_MAX (1 * MIB)
/* A short round may carry nothing, but not this many of them. */
#define BARREN_ROUNDS_MAX 40

static const char usage[] =
	"usage: race [OPTION...] ADAPTER\n"
	"  Many threads make random DAT calls on shared objects, in rounds of two IAs each.\n"
	"  --seconds N        begin no round after this long (default 3)\n"
	"  --seed N           of the first round; it fixes the choices but not the scheduling\n"
	"  --threads N        1 to 64 (default 8)\n"
	"  --deadline N       the seconds after which a call has hung (default 60)\n"
	"  --scratch-network  no other program uses this network, so ports may be given up\n";

static struct plan plan = { .workers = 8 };
static uint64_t seconds = 3;

/*
 * What the libraries keep for good, they take here. That includes more LMRs than a round holds, so
 * that the handles which an abrupt close frees under the workers are not the next to be reused.
 */
static void warm_up(void)
{
	static uint8_t byte;

	open_bare(&client);
	client.pz = new_pz(&client);
	for (int i = 0; i < 2 * STOCK_MAX + OPERATIONS_MAX; i++)
		register_memory(&client, &byte, 1, DAT_MEM_PRIV_ALL_FLAG);
	close_side(&client);
}

/* The objects that dat-info shows are not on the heap, but take as much as their records. */
static size_t memory_in_use(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	size_t bytes = 0;
	char line[512];

	CHECK(maps);
	while (fgets(line, sizeof(line), maps))
		bytes += strstr(line, RECORD_FILE_NAME) ? RECORD_CHUNK : 0;
	fclose(maps);
	return bytes + heap_in_use();
}

static void play(struct process watchdog)
{
	int64_t end = now_us() + (int64_t)seconds * 1000000;
	int descriptors, threads, barren = 0;
	unsigned long rounds = 0;
	size_t heap;

	(void)watchdog;
	show_stack_on_signals();
	warm_up();
	descriptors = count_descriptors();
	threads = count_threads();
	heap = memory_in_use();
	do {
		unsigned long successes = totals.successes;

		board->seed += rounds++ > 0;
		play_round(&plan);
		AWAIT(count_descriptors() <= descriptors && count_threads() <= threads);
		CHECK_AT_MOST(memory_in_use(), heap + HEAP_GROWTH_MAX);
		barren = totals.successes > successes ? 0 : barren + 1;
		if (barren == BARREN_ROUNDS_MAX)
			fail("no operation has succeeded in %d rounds", barren);
	} while (now_us() < end || !totals.successes);
	printf("# %lu rounds, %lu steps, %lu attempts (%lu established), "
	       "%lu posts (%lu succeeded), %lu joins\n",
	       rounds, totals.steps, totals.attempts, totals.connections, totals.operations,
	       totals.successes, totals.joins);
}

/* Names every call that has outlived the deadline, and returns the thread of one, or 0. */
static pid_t find_hung_thread(void)
{
	pid_t hung = 0;

	for (const struct seat *seat = board->seats; seat < board->seats + SEATS; seat++) {
		const char *call = seat->call;

		if (call && now_us() - seat->since_us > DEADLINE_US) {
			printf("# thread %d hangs in %s\n", seat->thread, call);
			hung = seat->thread;
		}
	}
	return hung;
}

/* Returns why the child failed, or NULL. */
static const char *watch(struct process child)
{
	struct pollfd exited = { .fd = child.channel, .events = POLLIN };
	int64_t round_began = now_us();
	uint64_t seed = board->seed;
	pid_t hung = 0;
	int status;

	while (!hung && poll(&exited, 1, 1000) <= 0) {
		if (seed != board->seed) {
			seed = board->seed;
			round_began = now_us();
		}
		hung = find_hung_thread();
		if (!hung && now_us() - round_began > 4LL * DEADLINE_US)
			hung = child.pid;
	}
	if (hung) {
		syscall(SYS_tgkill, child.pid, hung, SIGQUIT); /* which shows its stack */
		if (poll(&exited, 1, DEADLINE_US / 1000) <= 0)
			kill(child.pid, SIGKILL);
	}
	waitpid(child.pid, &status, 0);
	return hung ? "it hung" : status ? "see above" : NULL;
}

static uint64_t number_within(uint64_t least, uint64_t most)
{
	char *end;
	uint64_t number = strtoull(optarg, &end, 0);

	if (end == optarg || *end || number < least || number > most) {
		fprintf(stderr, "race: %s is not from %" PRIu64 " to %" PRIu64 "\n", optarg, least,
			most);
		exit(2);
	}
	return number;
}

static bool read_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "deadline", required_argument, NULL, 'd' },
		{ "scratch-network", no_argument, NULL, 'n' },
		{ "seconds", required_argument, NULL, 's' },
		{ "seed", required_argument, NULL, 'r' },
		{ "threads", required_argument, NULL, 't' },
		{ 0 },
	};

	for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (letter == 'n')
			plan.scratch_network = true;
		else if (letter == 'd')
			deadline_seconds = number_within(1, 1000);
		else if (letter == 's')
			seconds = number_within(0, UINT32_MAX);
		else if (letter == 'r')
			board->seed = number_within(0, UINT64_MAX);
		else if (letter == 't')
			plan.workers = number_within(1, WORKERS_MAX);
		else
			return false;
	}
	adapter = argv[optind];
	return optind == argc - 1;
}

int main(int argc, char **argv)
{
	const char *failure;

	board = shared_memory(sizeof(*board));
	board->seed = now_us();
	deadline_seconds = 60;
	if (!read_options(argc, argv)) {
		fputs(usage, stderr);
		return 2;
	}
	/* Rounds wait for these timeouts, and connections that fail are no news. */
	setenv("DAPL_ACCEPT_TIMEOUT_MS", "1000", false);
	setenv("DAPL_DISCONNECT_TIMEOUT_MS", "100", false);
	setenv("DAPL_ACK_TIMER", "16", false);
	setenv("DAPL_DBG_TYPE", "1", false);
	failure = watch(start_process(play));
	if (failure)
		printf("not ok - race\n# %s; --seed %" PRIu64
		       " --threads %u begins with that round\n",
		       failure, board->seed, plan.workers);
	else
		puts("ok - race");
	puts("1..1");
	return !!failure;
}
