/* The longest that a polling thread is kept waiting while another makes a long call. */
#include <err.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "test/bench/threads.h"

#define REGION_SIZE   ((size_t)1 << 30)
#define REGISTRATIONS 5
#define CONNECTIONS   21

struct stall {
	double call_us, longest_us;
};

static struct rig rig;
static atomic_bool stopping;
static atomic_long polls;
static _Atomic double call_began, call_ended, longest_poll;

static void *keep_polling(void *unused)
{
	double before, after, within_call;

	pin_thread(0);
	for (before = seconds_on(CLOCK_MONOTONIC); !stopping; before = after) {
		poll_empty(rig.receives);
		after = seconds_on(CLOCK_MONOTONIC);
		within_call = MIN(after, call_ended) - MAX(before, call_began);
		if (within_call > longest_poll)
			longest_poll = within_call;
		polls++;
	}
	return unused;
}

/* Returns once the poll that is under way has been recorded. */
static void await_poller(void)
{
	for (long seen = polls; polls < seen + 2;)
		;
}

static void begin_call(void)
{
	await_poller();
	longest_poll = 0;
	call_began = seconds_on(CLOCK_MONOTONIC);
	call_ended = INFINITY;
}

static struct stall end_call(void)
{
	call_ended = seconds_on(CLOCK_MONOTONIC);
	await_poller();
	return (struct stall){ (call_ended - call_began) * 1e6, longest_poll * 1e6 };
}

static int by_share(const void *one, const void *other)
{
	const struct stall *a = one, *b = other;
	double difference = a->longest_us / a->call_us - b->longest_us / b->call_us;

	return (difference > 0) - (difference < 0);
}

static void print_median(const char *call, struct stall *stalls, int count, const char *separator)
{
	const struct stall *median = &stalls[count / 2];

	qsort(stalls, count, sizeof(*stalls), by_share);
	printf("\"%s_us\": %.0f, \"%s_longest_us\": %.0f, \"%s_share\": %f%s\n", call,
	       median->call_us, call, median->longest_us, call,
	       median->longest_us / median->call_us, separator);
}

static void measure_registration(void)
{
	char *region =
		mmap(NULL, REGION_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct stall creating[REGISTRATIONS], freeing[REGISTRATIONS];
	DAT_LMR_CONTEXT key;
	DAT_LMR_HANDLE lmr;

	/* Small pages are the most work to register. */
	if (region == MAP_FAILED || madvise(region, REGION_SIZE, MADV_NOHUGEPAGE))
		err(1, "cannot map the region");
	for (size_t offset = 0; offset < REGION_SIZE; offset += 4096)
		region[offset] = 1;
	for (int i = 0; i < REGISTRATIONS; i++) {
		begin_call();
		lmr = rig_register(&rig, region, REGION_SIZE, &key);
		creating[i] = end_call();
		begin_call();
		MUST(dat_lmr_free(lmr));
		freeing[i] = end_call();
	}
	munmap(region, REGION_SIZE);
	print_median("lmr_create", creating, REGISTRATIONS, ",");
	print_median("lmr_free", freeing, REGISTRATIONS, ",");
}

/* The endpoints use the EVD that is being polled. */
static void measure_endpoints(void)
{
	struct stall creating[CONNECTIONS], connecting[CONNECTIONS], freeing[CONNECTIONS];
	struct pair pairs[CONNECTIONS];

	for (int i = 0; i < CONNECTIONS; i++) {
		pairs[i].receiver = rig_create_ep(&rig);
		begin_call();
		pairs[i].sender = rig_create_ep(&rig);
		creating[i] = end_call();
		begin_call();
		pair_connect(&rig, pairs[i]);
		connecting[i] = end_call();
	}
	for (int i = 0; i < CONNECTIONS; i++) {
		begin_call();
		MUST(dat_ep_free(pairs[i].sender));
		freeing[i] = end_call();
		/* Or the peer's teardown would count against the next call. */
		MUST(dat_ep_free(pairs[i].receiver));
	}
	print_median("ep_create", creating, CONNECTIONS, ",");
	print_median("connect", connecting, CONNECTIONS, ",");
	print_median("ep_free", freeing, CONNECTIONS, "}");
}

void measure_stalls(const struct options *options)
{
	struct pair pair;
	pthread_t poller;

	/* The library's threads inherit this, and so never take the poller's CPU. */
	pin_thread(1);
	rig_open(&rig, options->adapter);
	pair = pair_create(&rig);
	pair_connect(&rig, pair);
	pair_exchange(&rig, pair);
	poller = start_thread(keep_polling, NULL);
	printf("{");
	measure_registration();
	measure_endpoints();
	stopping = true;
	pthread_join(poller, NULL);
	MUST(dat_ia_close(rig.ia, DAT_CLOSE_ABRUPT_FLAG));
}
