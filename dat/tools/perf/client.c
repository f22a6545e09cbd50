/* The end that plans, times and reports. */
#include "dat/tools/perf/client.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"
#include "dat/tools/perf/histogram.h"
#include "dat/tools/perf/report.h"

/* Well within the least timeout, since a passive server hears from us only between rounds. */
#define LONGEST_ROUND	(250 * MILLISECOND)
#define LONGEST_WARM_UP (100 * MILLISECOND)
#define WARM_UP_SHARE	10

/* Default depths. Verified messages each need memory of their own, which may have to be locked. */
#define PING_PONG_DEPTH		 128U
#define DEEPEST_STREAM		 512U
#define SHALLOWEST_STREAM	 2U
#define BYTES_IN_FLIGHT		 (16U << 20)
#define VERIFIED_BYTES_IN_FLIGHT (2U << 20)

static void resolve(struct destination *server, const struct adapter *adapter)
{
	struct addrinfo hints = { .ai_family = adapter->limits.ia_address_ptr->sa_family }, *found;
	int error = getaddrinfo(server->host, NULL, &hints, &found);

	if (error)
		fail("cannot find an %s address, which adapter %s needs, for '%s': %s",
		     hints.ai_family == AF_INET6 ? "IPv6" : "IPv4", adapter->name, server->host,
		     gai_strerror(error));
	memcpy(&server->address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
}

static uint32_t choose_depth(const struct options *options, const struct adapter *adapter,
			     const struct plan *plan)
{
	uint32_t most = (uint32_t)adapter->limits.max_dto_per_ep;
	uint32_t bytes = plan->verify ? VERIFIED_BYTES_IN_FLIGHT : BYTES_IN_FLIGHT;

	if (!plan->test->pipelined)
		return MIN(PING_PONG_DEPTH, most);
	if (options->depth > most)
		fail("--depth %u is more than the %u that adapter %s allows", options->depth, most,
		     adapter->name);
	if (options->depth)
		return options->depth;
	return MIN(MAX(bytes / plan->size, SHALLOWEST_STREAM), MIN(DEEPEST_STREAM, most));
}

/* Runs rounds until @time is spent or @operations are done. */
static struct result run_rounds(struct link *link, uint64_t time, uint64_t operations)
{
	static struct histogram latencies;
	const struct test *test = link->plan.test;
	struct result result = { .plan = link->plan };

	memset(&latencies, 0, sizeof(latencies));
	do {
		struct round round = { .limit = operations - result.operations,
				       .latencies = &latencies };
		uint64_t start;

		if (server_is_passive(test))
			target_sync(link);
		start = clock_now();
		round.deadline = start + MIN(time - result.time, LONGEST_ROUND);
		test->run(link, &round);
		result.time += clock_now() - start;
		result.operations += round.done;
	} while (result.time < time && result.operations < operations);

	result.min = histogram_percentile(&latencies, 0);
	result.median = histogram_percentile(&latencies, 50);
	result.p99 = histogram_percentile(&latencies, 99);
	return result;
}

static struct result measure(const struct options *options, const struct adapter *adapter,
			     struct destination *server, const struct plan *plan)
{
	struct result result;
	struct link link;

	link_create(&link, adapter, plan);
	link_connect(&link, server);
	run_rounds(&link, MIN(options->time / WARM_UP_SHARE, LONGEST_WARM_UP),
		   options->iterations / WARM_UP_SHARE + 1);
	result = run_rounds(&link, options->time, options->iterations);
	plan->test->finish(&link);
	link_disconnect(&link);
	link_destroy(&link);
	return result;
}

void client_run(const struct options *options, const struct adapter *adapter, const char *host,
		DAT_CONN_QUAL port)
{
	struct destination server = { .host = host, .port = port };
	struct report report = { .options = options, .adapter = adapter, .server = &server };
	struct plan plan = {
		.run = (uint32_t)clock_now() ^ (uint32_t)getpid(),
		.idle = options->idle,
		.verify = options->verify,
	};

	resolve(&server, adapter);
	report_begin(&report);
	for (unsigned int t = 0; t < options->test_count; t++) {
		const struct test *test = options->tests[t];
		unsigned int sizes = test->operation == OPERATION_CONNECT ? 1 : options->size_count;

		for (unsigned int s = 0; s < sizes; s++) {
			struct result result;

			plan.test = test;
			plan.mode = moves_data(test) ? options->mode : MODE_WAIT;
			plan.size = options->sizes[s];
			plan.depth = choose_depth(options, adapter, &plan);
			plan.last = t + 1 == options->test_count && s + 1 == sizes;
			result = measure(options, adapter, &server, &plan);
			report_add(&report, &result);
		}
	}
	report_end(&report);
}
