/* Printing results: a table that grows row by row, or one JSON document at the end. */
#ifndef PERF_REPORT_H
#define PERF_REPORT_H

#include "dat/tools/perf/link.h"
#include "dat/tools/perf/options.h"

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

void report_begin(const struct report *report);
void report_add(struct report *report, const struct result *result);
void report_end(const struct report *report);

#endif
