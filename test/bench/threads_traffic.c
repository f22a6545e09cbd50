/* The rate of polls or messages that some threads reach together, and the CPU that each costs. */
#include <err.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test/bench/threads.h"

/* A slow run goes on until the threads average this many, so that unfinished steps matter little.
 */
#define LEAST_OPERATIONS 20
#define PATIENCE_SECONDS 60

struct end {
	_Alignas(CACHE_LINE) DAT_EP_HANDLE ep;
	DAT_EVD_HANDLE evd;
	DAT_LMR_CONTEXT key;
	/* Outstanding work. On a shared EVD, another thread may take its completions. */
	atomic_int sends, receives;
	char outbox[MESSAGE_SIZE], inbox[MESSAGE_SIZE];
};

struct connection {
	struct end ends[2];
};

struct worker {
	_Alignas(CACHE_LINE) atomic_long operations;
	int index;
	struct connection *connections;
	pthread_t thread;
};

static struct rig rig;
static struct options plan;
static bool sleeps;
/* Returns how many polls or messages it made, or 0 if the thread is to end. */
static int (*step)(struct worker *worker);
static pthread_barrier_t all_started;
static atomic_bool stopping;

static bool is_stopping(void)
{
	return atomic_load_explicit(&stopping, memory_order_relaxed);
}

static void post_receives(struct end *end, int count)
{
	DAT_LMR_TRIPLET inbox = { (uintptr_t)end->inbox, MESSAGE_SIZE, end->key };
	DAT_DTO_COOKIE cookie = { .as_ptr = &end->receives };

	end->receives += count;
	while (count--)
		MUST(dat_ep_post_recv(end->ep, 1, &inbox, cookie, DAT_COMPLETION_DEFAULT_FLAG));
}

static void post_sends(struct end *end, int count)
{
	DAT_LMR_TRIPLET outbox = { (uintptr_t)end->outbox, MESSAGE_SIZE, end->key };
	DAT_DTO_COOKIE cookie = { .as_ptr = &end->sends };

	end->sends += count;
	while (count--)
		MUST(dat_ep_post_send(end->ep, 1, &outbox, cookie, DAT_COMPLETION_DEFAULT_FLAG));
}

static bool take_completion(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	DAT_RETURN status;

	if (sleeps) {
		*event = expect(evd, DAT_DTO_COMPLETION_EVENT);
		return true;
	}
	status = dat_evd_dequeue(evd, event);
	if (DAT_GET_TYPE(status) == DAT_QUEUE_EMPTY)
		return false;
	must(status, "dat_evd_dequeue");
	check_event(event, DAT_DTO_COMPLETION_EVENT);
	return true;
}

static void complete(DAT_EVD_HANDLE evd, const atomic_int *outstanding)
{
	DAT_EVENT event;

	while (*outstanding)
		if (take_completion(evd, &event))
			--*(atomic_int *)
				   event.event_data.dto_completion_event_data.user_cookie.as_ptr;
}

static int poll_step(struct worker *worker)
{
	if (is_stopping())
		return 0;
	for (int i = 0; i < plan.connections; i++)
		for (int side = 0; side < 2; side++)
			poll_empty(worker->connections[i].ends[side].evd);
	return 2 * plan.connections;
}

/* A burst on every connection. Its sends are reaped only before that end's next burst. */
static void send_bursts(struct connection *connections, int from)
{
	for (int i = 0; i < plan.connections; i++) {
		struct end *sender = &connections[i].ends[from];

		complete(sender->evd, &sender->sends);
		post_receives(&connections[i].ends[!from], plan.burst);
		post_sends(sender, plan.burst);
	}
	for (int i = 0; i < plan.connections; i++) {
		struct end *receiver = &connections[i].ends[!from];

		complete(receiver->evd, &receiver->receives);
	}
}

static int send_step(struct worker *worker)
{
	if (is_stopping())
		return 0;
	send_bursts(worker->connections, 0);
	send_bursts(worker->connections, 1);
	return 2 * plan.connections * plan.burst;
}

/* The first byte of a ping says whether it is the last. */
static int echo_step(struct worker *worker)
{
	bool pings = worker->index % 2 == 0, last;
	struct end *end = &worker->connections->ends[!pings];

	if (!pings)
		complete(end->evd, &end->receives);
	last = pings ? is_stopping() : end->inbox[0];
	complete(end->evd, &end->sends);
	end->outbox[0] = last;
	post_receives(end, 1);
	post_sends(end, 1);
	if (pings)
		complete(end->evd, &end->receives);
	return !last;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	long operations = 0;

	pin_thread(worker->index);
	pthread_barrier_wait(&all_started);
	for (int made; (made = step(worker));) {
		operations += made;
		atomic_store_explicit(&worker->operations, operations, memory_order_relaxed);
	}
	return NULL;
}

static void *allocate_lines(size_t size)
{
	void *block = aligned_alloc(CACHE_LINE, size);

	if (!block)
		err(1, "aligned_alloc");
	return memset(block, 0, size);
}

static int endpoints_per_evd(void)
{
	if (plan.evd_owner == EVD_PER_ENDPOINT)
		return 1;
	return 2 * plan.connections * (plan.evd_owner == EVD_PER_PROCESS ? plan.threads : 1);
}

static struct connection *make_connections(int count)
{
	struct connection *connections = allocate_lines(count * sizeof(*connections));
	DAT_EVD_HANDLE evd = DAT_HANDLE_NULL;
	DAT_LMR_CONTEXT key;

	rig_register(&rig, connections, count * sizeof(*connections), &key);
	for (int i = 0; i < count; i++) {
		struct end *ends = connections[i].ends;

		for (int side = 0; side < 2; side++) {
			if ((2 * i + side) % endpoints_per_evd() == 0)
				MUST(dat_evd_create(rig.ia, 2 * MAX_BURST * endpoints_per_evd(),
						    DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &evd));
			ends[side].evd = evd;
			ends[side].key = key;
			MUST(dat_ep_create(rig.ia, rig.pz, evd, evd, rig.connections, NULL,
					   &ends[side].ep));
		}
		pair_connect(&rig, (struct pair){ ends[0].ep, ends[1].ep });
	}
	return connections;
}

struct sample {
	double operations, seconds, cpu_seconds;
};

static struct sample sample_after(double seconds, const struct worker *workers)
{
	struct sample sample = { 0 };

	usleep((useconds_t)(seconds * 1e6));
	sample.cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
	sample.seconds = seconds_on(CLOCK_MONOTONIC);
	for (int i = 0; i < plan.threads; i++)
		sample.operations += (double)workers[i].operations;
	return sample;
}

static void run_workers(struct worker *workers)
{
	struct sample first, last;
	double operations;

	pthread_barrier_init(&all_started, NULL, plan.threads + 1);
	for (int i = 0; i < plan.threads; i++)
		workers[i].thread = start_thread(work, &workers[i]);
	pthread_barrier_wait(&all_started);
	first = sample_after(plan.seconds / 4, workers);
	do {
		last = sample_after(plan.seconds, workers);
		operations = last.operations - first.operations;
	} while (operations < LEAST_OPERATIONS * plan.threads &&
		 last.seconds - first.seconds < PATIENCE_SECONDS);
	stopping = true;
	for (int i = 0; i < plan.threads; i++)
		pthread_join(workers[i].thread, NULL);
	if (operations == 0)
		errx(1, "nothing was done in %d s", PATIENCE_SECONDS);
	printf("{\"per_second\": %.0f, \"cpu_us\": %f}\n",
	       operations / (last.seconds - first.seconds),
	       (last.cpu_seconds - first.cpu_seconds) * 1e6 / operations);
}

static void measure(const struct options *options, int (*test_step)(struct worker *))
{
	int threads_per_connection = test_step == echo_step ? 2 : 1;
	struct worker *workers = allocate_lines(options->threads * sizeof(*workers));
	struct connection *connections;

	plan = *options;
	step = test_step;
	rig_open(&rig, plan.adapter);
	connections = make_connections(plan.threads / threads_per_connection * plan.connections);
	for (int i = 0; i < plan.threads; i++) {
		workers[i].index = i;
		workers[i].connections =
			&connections[i / threads_per_connection * plan.connections];
		if (step == echo_step && i % 2)
			post_receives(&workers[i].connections->ends[1], 1);
	}
	run_workers(workers);
	MUST(dat_ia_close(rig.ia, DAT_CLOSE_ABRUPT_FLAG));
	free(connections);
	free(workers);
}

void measure_polls(const struct options *options)
{
	measure(options, poll_step);
}

void measure_sends(const struct options *options)
{
	measure(options, send_step);
}

void measure_waits(const struct options *options)
{
	if (options->evd_owner == EVD_PER_PROCESS && options->threads > 1)
		errx(2, "only one thread can wait on an EVD");
	sleeps = true;
	measure(options, send_step);
}

void measure_echoes(const struct options *options)
{
	struct options echo = *options;

	if (options->threads % 2)
		errx(2, "echo needs an even number of threads");
	echo.connections = 1;
	echo.evd_owner = EVD_PER_ENDPOINT;
	sleeps = true;
	measure(&echo, echo_step);
}
