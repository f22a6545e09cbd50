/* The end that plans, times and reports. */
#include "dat/tools/perf/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "dat/common/address.h"
#include "dat/common/text.h"
#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"
#include "dat/tools/perf/loops.h"
#include "dat/tools/perf/transfer.h"

#define KIB 1024U
#define MIB (1024 * KIB)

/* Well within the least timeout, since an RDMA target hears from us only between rounds. */
#define LONGEST_ROUND	(250 * MILLISECOND)
#define LONGEST_WARM_UP (100 * MILLISECOND)
#define WARM_UP_SHARE	10

/* Default depths. Verified messages each need memory of their own, which may have to be locked. */
#define PING_PONG_DEPTH		 128U
#define DEEPEST_STREAM		 512U
#define SHALLOWEST_STREAM	 2U
#define BYTES_IN_FLIGHT		 (16U << 20)
#define VERIFIED_BYTES_IN_FLIGHT (2U << 20)

struct result {
	struct plan plan;
	uint64_t operations, time;
	uint64_t min, median, p99; /* of what was timed, which may be a round trip */
};

struct report {
	const struct options *options;
	const struct adapter *adapter;
	const struct destination *server;
	struct result results[TEST_COUNT * MAX_SIZES];
	unsigned int count;
};

static double rate(const struct result *result)
{
	return (double)result->operations / in_seconds(result->time);
}

static double bandwidth(const struct result *result)
{
	return rate(result) * result->plan.size / MIB;
}

static double latency(const struct result *result, uint64_t timed)
{
	return (double)timed / (double)MICROSECOND / (is_ping_pong(result->plan.test) ? 2 : 1);
}

static bool has_size(const struct result *result)
{
	return result->plan.test->operation != OPERATION_CONNECT;
}

static void print_size(const struct result *result)
{
	uint32_t size = result->plan.size;

	if (!has_size(result))
		printf(" %10s", "-");
	else if (size % MIB == 0)
		printf(" %9uM", size / MIB);
	else if (size % KIB == 0)
		printf(" %9uK", size / KIB);
	else
		printf(" %10u", size);
}

static void print_row(const struct result *result)
{
	printf("%-9s", result->plan.test->name);
	print_size(result);
	if (result->plan.test->pipelined)
		printf(" %10s %10s %10s %10.1f", "-", "-", "-", bandwidth(result));
	else
		printf(" %10.2f %10.2f %10.2f %10s", latency(result, result->min),
		       latency(result, result->median), latency(result, result->p99), "-");
	printf(" %11.0f\n", rate(result));
}

static void print_json_text(const char *key, const char *text)
{
	printf("  \"%s\": ", key);
	text_print_json(stdout, text);
	puts(",");
}

static void print_json_result(const struct result *result)
{
	printf("    {\"test\": \"%s\"", result->plan.test->name);
	if (has_size(result))
		printf(", \"size\": %u", result->plan.size);
	printf(", \"operations\": %" PRIu64 ", \"seconds\": %.9f, \"per_second\": %.3f",
	       result->operations, in_seconds(result->time), rate(result));
	if (result->plan.test->pipelined)
		printf(", \"depth\": %u, \"mib_per_second\": %.6f}", result->plan.depth,
		       bandwidth(result));
	else
		printf(", \"min_us\": %.4f, \"median_us\": %.4f, \"p99_us\": %.4f, \"mean_us\": "
		       "%.4f}",
		       latency(result, result->min), latency(result, result->median),
		       latency(result, result->p99),
		       latency(result, result->time) / (double)result->operations);
}

static void print_json(const struct report *report)
{
	puts("{");
	print_json_text("adapter", report->adapter->name);
	print_json_text("provider", report->adapter->provider);
	print_json_text("server", report->server->host);
	print_json_text("mode", mode_names[report->options->mode]);
	printf("  \"idle\": %u,\n  \"verified\": %s,\n  \"results\": [\n", report->options->idle,
	       report->options->verify ? "true" : "false");
	for (unsigned int i = 0; i < report->count; i++) {
		print_json_result(&report->results[i]);
		puts(i + 1 < report->count ? "," : "");
	}
	puts("  ]\n}");
}

static uint64_t bytes_moved(const struct report *report)
{
	uint64_t bytes = 0;

	for (const struct result *r = report->results; r < report->results + report->count; r++)
		if (moves_data(r->plan.test))
			bytes +=
				r->operations * r->plan.size * (is_ping_pong(r->plan.test) ? 2 : 1);
	return bytes;
}

static void flush(void)
{
	if (fflush(stdout) != 0)
		fail("cannot write the results: %m");
}

static void report_begin(const struct report *report)
{
	const struct options *options = report->options;

	if (options->json)
		return;
	adapter_print(report->adapter);
	fputs(", server ", stdout);
	text_print(stdout, report->server->host);
	printf(", mode %s", mode_names[options->mode]);
	if (options->idle)
		printf(", %u idle connections", options->idle);
	printf("\n\n%-9s %10s %10s %10s %10s %10s %11s\n", "test", "size", "min us", "median us",
	       "99% us", "MiB/s", "per second");
	flush();
}

static void report_add(struct report *report, const struct result *result)
{
	report->results[report->count++] = *result;
	if (!report->options->json)
		print_row(result);
	flush();
}

static void report_end(const struct report *report)
{
	if (report->options->json)
		print_json(report);
	else if (report->options->verify)
		printf("\nVerified %" PRIu64 " bytes: all intact.\n", bytes_moved(report));
	flush();
}

static void parse_process(struct destination *server, const struct adapter *adapter)
{
	static const uint8_t no_gid[16];
	char *rest = NULL;
	unsigned long lid =
		strncmp(server->host, "lid=", 4) ? 0 : strtoul(server->host + 4, &rest, 0);
	unsigned long qp = lid && !strncmp(rest, ",qp=", 4) ? strtoul(rest + 4, &rest, 0) : 0;
	union address address = address_of_process((uint16_t)lid, (uint32_t)qp, no_gid);

	if (!qp || *rest || lid > UINT16_MAX || qp > UINT32_MAX)
		fail("adapter %s needs an address as the server prints it, such as %s, and not "
		     "'%s'",
		     adapter->name, adapter->address, server->host);
	memcpy(&server->address, &address, sizeof(address));
}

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
static struct result run_rounds(struct conn *conn, uint64_t time, uint64_t operations)
{
	static struct histogram latencies;
	struct result result = { .plan = conn->plan };

	memset(&latencies, 0, sizeof(latencies));
	do {
		struct round round = { .max_operations = operations - result.operations,
				       .max_time = MIN(time - result.time, LONGEST_ROUND),
				       .latencies = &latencies };

		loop_run(conn, &round);
		result.time += round.time;
		result.operations += round.operations;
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
	struct conn conn;

	conn_create(&conn, adapter, plan);
	fill_receive_queue(&conn);
	conn_connect(&conn, server);
	run_rounds(&conn, MIN(options->time / WARM_UP_SHARE, LONGEST_WARM_UP),
		   options->iterations / WARM_UP_SHARE + 1);
	result = run_rounds(&conn, options->time, options->iterations);
	loop_finish(&conn);
	conn_close(&conn);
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

	if (!strncmp(adapter->address, "lid=", 4))
		parse_process(&server, adapter);
	else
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
