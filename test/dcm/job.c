/* An all-to-all job of ucm's handshake, on a simulated fabric and clock. See doc/testing.md. */
#include <time.h>

#include "dat/common/settings.h"
#include "providers/verbs/ucm/exchange.h"
#include "test/dcm/clock.h"
#include "test/dcm/fabric.h"
#include "test/dcm/heap.h"
#include "test/fuzz/target.h"

#define LATE_START (20 * SECOND)
#define PHASE_MAX  (3600 * SECOND)

enum {
	RANKS_MAX = 16384,
	RANKS_PER_HOST = 32,
	FIRST_CM_QP = 0x48,
	FIRST_DATA_QP = 0x1000,
	QUALIFIER = 4242,
	/* For each rank, in a step. */
	RECEIVES = 50,
	CALLS = 20,
	SLOW_ACCEPTS = 1,
	/* One rank in so many, and always rank 0. */
	SLOW_RANKS = 16,
	LATE_RANKS = 25,
};

enum stage {
	IDLE,
	DIALLING,
	OFFERED,
	ACCEPTED,
	REPLIED,
	CONNECTED,
	ENDED,
	CLOSED,
};

/* A rank's end of its connection with one peer. It owns the exchange. */
struct end {
	struct exchange *exchange;
	uint32_t accepted_ms;
	uint8_t stage;
};

struct rank {
	struct ucm_node node;
	struct test_clock clock;
	struct heap_account heap;
	unsigned number, dialled, hung_up;
	struct end *ends; /* by peer */
	/* The peers whose events await the consumer: a request, or later a disconnect. */
	uint16_t *events;
	unsigned events_taken, events_given;
};

static struct {
	struct rank *ranks;
	unsigned size;
	uint64_t now, established, closed;
	uint32_t longest_accept_ms;
} job;

static struct rank *rank_of(struct ucm_node *node)
{
	return container_of(node, struct rank, node);
}

static unsigned rank_at(uint16_t lid, uint32_t cm_qp)
{
	return (lid - 1U) * RANKS_PER_HOST + cm_qp - FIRST_CM_QP;
}

static unsigned peer_of(const struct exchange *exchange)
{
	return (unsigned)((struct end *)exchange->owner - rank_of(exchange->node)->ends);
}

/* Of every length, and different for each pair and direction. */
static void fill_data(struct private_data *data, unsigned from, unsigned to)
{
	uint32_t words[DCM_DATA_MAX / sizeof(uint32_t)];

	for (unsigned i = 0; i < sizeof(words) / sizeof(words[0]); i++)
		words[i] = (from * RANKS_MAX + to + i) * 0x9e3779b9U;
	private_data_set(data, words, (from + 2 * to) % (DCM_DATA_MAX + 1));
}

static struct dcm_message message_for(enum dcm_op op, unsigned from, unsigned to)
{
	struct dcm_message message = { .op = op,
				       .sender.qp_number = FIRST_DATA_QP + to,
				       .qualifier = QUALIFIER };

	fill_data(&message.data, from, to);
	return message;
}

static void require_data(const struct private_data *data, unsigned from, unsigned to)
{
	struct private_data sent;

	fill_data(&sent, from, to);
	REQUIRE(data->size == sent.size && !memcmp(data->bytes, sent.bytes, sent.size));
}

static void advance(struct end *end, enum stage from, enum stage to)
{
	REQUIRE(end->stage == from);
	end->stage = to;
}

static void give_event(struct rank *rank, unsigned peer)
{
	rank->events[rank->events_given++ % job.size] = (uint16_t)peer;
}

/* The provider's part */

static void send_message(struct ucm_node *node, uint16_t lid, uint32_t cm_qp, const uint8_t *wire,
			 size_t size)
{
	(void)node;
	fabric_send(rank_at(lid, cm_qp), wire, size);
}

static void arm_timer(struct ucm_node *node, struct timer *timer, uint64_t delay)
{
	clock_arm(&rank_of(node)->clock, timer, delay);
}

static void *requested(struct exchange *exchange, const struct dcm_message *request)
{
	struct rank *rank = rank_of(exchange->node);
	unsigned peer = rank_at(request->sender.lid, request->from.cm_qp);

	REQUIRE(peer > rank->number && peer < job.size && request->qualifier == QUALIFIER);
	REQUIRE(request->sender.qp_number == FIRST_DATA_QP + rank->number);
	require_data(&request->data, peer, rank->number);
	advance(&rank->ends[peer], IDLE, OFFERED);
	rank->ends[peer].exchange = exchange;
	give_event(rank, peer);
	return &rank->ends[peer];
}

static bool replied(struct exchange *exchange, const struct dcm_message *reply)
{
	REQUIRE(reply->sender.qp_number == FIRST_DATA_QP + rank_of(exchange->node)->number);
	advance(exchange->owner, DIALLING, REPLIED);
	return true;
}

static void established(struct exchange *exchange, const struct private_data *data)
{
	struct end *end = exchange->owner;

	advance(end, data ? REPLIED : ACCEPTED, CONNECTED);
	job.established++;
	if (data)
		require_data(data, peer_of(exchange), rank_of(exchange->node)->number);
	else
		job.longest_accept_ms = MAX(job.longest_accept_ms,
					    (uint32_t)(job.now / MILLISECOND) - end->accepted_ms);
}

static void ended(struct exchange *exchange, enum cm_status status, const char *why,
		  const struct private_data *data)
{
	struct rank *rank = rank_of(exchange->node);

	(void)why;
	REQUIRE(status == CM_DISCONNECTED && !data);
	REQUIRE(job.ranks[peer_of(exchange)].ends[rank->number].stage == CLOSED);
	advance(exchange->owner, CONNECTED, ENDED);
	give_event(rank, peer_of(exchange));
}

/* The consumer's part */

/* Each rank dials all that are below it, rank 0 first. */
static void connect_some(struct rank *rank)
{
	int accepts = rank->number % SLOW_RANKS ? CALLS : SLOW_ACCEPTS;

	for (int i = 0; i < CALLS && rank->dialled < rank->number; i++) {
		struct dcm_message request = message_for(DCM_REQ, rank->number, rank->dialled);
		const struct ucm_node *peer = &job.ranks[rank->dialled].node;
		struct end *end = &rank->ends[rank->dialled++];

		advance(end, IDLE, DIALLING);
		end->exchange =
			exchange_connect(&rank->node, end, peer->lid, peer->cm_qp, &request);
		REQUIRE(end->exchange);
	}
	if (rank->number % LATE_RANKS == 0 && job.now < LATE_START)
		return;
	while (accepts-- && rank->events_taken < rank->events_given) {
		unsigned peer = rank->events[rank->events_taken++ % job.size];
		struct dcm_message reply = message_for(DCM_REP, rank->number, peer);
		struct end *end = &rank->ends[peer];

		advance(end, OFFERED, ACCEPTED);
		end->accepted_ms = (uint32_t)(job.now / MILLISECOND);
		exchange_accept(end->exchange, end, &reply);
	}
}

static void close_end(struct end *end)
{
	if (end->stage == CLOSED)
		return;
	end->stage = CLOSED;
	exchange_close(end->exchange);
	job.closed++;
}

/* Each rank disconnects those that it dialled, and a quarter of the others, rank 0 first. */
static void disconnect_some(struct rank *rank)
{
	for (int i = 0; i < CALLS && rank->hung_up < job.size; i++) {
		unsigned peer = rank->hung_up++;

		if (peer < rank->number || (peer > rank->number && peer % 4 == 0))
			close_end(&rank->ends[peer]);
	}
	while (rank->events_taken < rank->events_given)
		close_end(&rank->ends[rank->events[rank->events_taken++ % job.size]]);
}

/* The job */

static void step(void (*consume)(struct rank *rank))
{
	job.now += STEP;
	fabric_step();
	for (struct rank *rank = job.ranks; rank < job.ranks + job.size; rank++) {
		const struct packet *packet;

		heap_account = &rank->heap;
		clock_run_to(&rank->clock, job.now);
		for (int i = 0; i < RECEIVES && (packet = fabric_receive(rank->number)); i++)
			ucm_receive(&rank->node, packet->wire, packet->size);
		consume(rank);
	}
	heap_account = NULL;
}

static uint64_t end_count(void)
{
	return (uint64_t)job.size * (job.size - 1);
}

static size_t heap_of_job(void)
{
	size_t total = 0;

	for (unsigned i = 0; i < job.size; i++)
		total += job.ranks[i].heap.in_use;
	return total;
}

static bool all_connected(void)
{
	return job.established == end_count();
}

static bool all_closed(void)
{
	return job.closed == end_count();
}

static bool all_quiet(void)
{
	for (unsigned i = 0; i < job.size; i++)
		if (job.ranks[i].clock.timers.first)
			return false;
	return !fabric_counts.held;
}

static void run_phase(const char *name, void (*consume)(struct rank *rank), bool (*is_done)(void))
{
	struct fabric_counts before = fabric_counts;
	double connections = (double)end_count() / 2;
	uint64_t start = job.now;
	clock_t cpu_start = clock();

	while (!is_done()) {
		REQUIRE(job.now - start < PHASE_MAX);
		step(consume);
	}
	printf("# %s: %.2f messages a connection, of which %.2f overflowed; %.1f simulated s; "
	       "%.2f s of CPU\n",
	       name, (double)(fabric_counts.sent - before.sent) / connections,
	       (double)(fabric_counts.overflowed - before.overflowed) / connections,
	       (double)(job.now - start) / SECOND, (double)(clock() - cpu_start) / CLOCKS_PER_SEC);
}

static void start_rank(struct rank *rank, unsigned number, uint32_t seed)
{
	static const struct ucm_calls calls = { send_message, arm_timer,   requested,
						replied,      established, ended };

	rank->number = number;
	rank->node.calls = &calls;
	rank->node.lid = (uint16_t)(1 + number / RANKS_PER_HOST);
	rank->node.cm_qp = FIRST_CM_QP + number % RANKS_PER_HOST;
	ucm_node_init(&rank->node, (seed + number) * 0x85ebca6bU);
	rank->ends = calloc(job.size, sizeof(*rank->ends));
	rank->events = calloc(job.size, sizeof(*rank->events));
	REQUIRE(rank->ends && rank->events);
}

static void run_job(void)
{
	size_t peak = 0;

	printf("1..3\n# %u ranks, %.0f connections\n", job.size, (double)end_count() / 2);
	run_phase("connecting", connect_some, all_connected);
	for (unsigned i = 0; i < job.size; i++)
		peak = MAX(peak, job.ranks[i].heap.peak);
	printf("# heap for an end: %.0f bytes connected; %.0f at the fullest rank's peak, of %zu\n",
	       (double)heap_of_job() / (double)end_count(), (double)peak / (job.size - 1), peak);
	printf("# longest from accept to established: %.1f s\n", job.longest_accept_ms / 1e3);
	/* The core would have given up. */
	REQUIRE(job.longest_accept_ms < setting(SETTING_ACCEPT_TIMEOUT_MS));
	puts("ok - every pair connects once, with its private data");

	run_phase("disconnecting", disconnect_some, all_closed);
	puts("ok - every end hears of its disconnect");

	run_phase("lingering", disconnect_some, all_quiet);
	REQUIRE(heap_of_job() == 0);
	printf("# in all: %.2f s of CPU\n", (double)clock() / CLOCKS_PER_SEC);
	puts("ok - all memory is freed");
}

int main(int argc, char **argv)
{
	unsigned long size = argc > 1 ? strtoul(argv[1], NULL, 0) : 0;
	uint32_t seed = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 0) : 1;

	if (size < 2 || size > RANKS_MAX || argc > 3) {
		fprintf(stderr, "usage: ucm-job RANKS [SEED]\n  RANKS is from 2 to %d.\n",
			RANKS_MAX);
		return 2;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	job.size = (unsigned)size;
	job.ranks = calloc(size, sizeof(*job.ranks));
	REQUIRE(job.ranks);
	for (unsigned i = 0; i < job.size; i++)
		start_rank(&job.ranks[i], i, seed);
	fabric_open(job.size, (unsigned)setting(SETTING_UCM_QP_SIZE), seed);
	run_job();
	fabric_close();
	for (unsigned i = 0; i < job.size; i++) {
		free(job.ranks[i].ends);
		free(job.ranks[i].events);
	}
	free(job.ranks);
	return 0;
}
