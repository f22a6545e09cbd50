/* Printing results: a table that grows row by row, or one JSON document at the end. */
#include "dat/tools/perf/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/fail.h"

#define KIB 1024U
#define MIB (1024 * KIB)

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
	return (double)timed / (double)MICROSECOND / (result->plan.test->round_trip ? 2 : 1);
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
	printf("  \"%s\": \"", key);
	for (const unsigned char *c = (const unsigned char *)text; *c; c++)
		if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
			printf("\\u%04x", *c);
		else
			putchar(*c);
	puts("\",");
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
			bytes += r->operations * r->plan.size * (r->plan.test->round_trip ? 2 : 1);
	return bytes;
}

static void flush(void)
{
	if (fflush(stdout) != 0)
		fail("cannot write the results: %m");
}

void report_begin(const struct report *report)
{
	const struct options *options = report->options;

	if (options->json)
		return;
	printf("Adapter %s (%s), server %s, mode %s", report->adapter->name,
	       report->adapter->provider, report->server->host, mode_names[options->mode]);
	if (options->idle)
		printf(", %u idle connections", options->idle);
	printf("\n\n%-9s %10s %10s %10s %10s %10s %11s\n", "test", "size", "min us", "median us",
	       "99% us", "MiB/s", "per second");
	flush();
}

void report_add(struct report *report, const struct result *result)
{
	report->results[report->count++] = *result;
	if (!report->options->json)
		print_row(result);
	flush();
}

void report_end(const struct report *report)
{
	if (report->options->json)
		print_json(report);
	else if (report->options->verify)
		printf("\nVerified %" PRIu64 " bytes: all intact.\n", bytes_moved(report));
	flush();
}
