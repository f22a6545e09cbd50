/* What the client and the server do in each test. */
#ifndef PERF_LOOPS_H
#define PERF_LOOPS_H

#include "dat/tools/perf/conn.h"
#include "dat/tools/perf/histogram.h"

/* A stretch of a measurement. It does one operation at least, and ends at either bound. */
struct round {
	uint64_t max_operations, max_time;
	uint64_t operations, time;
	struct histogram *latencies;
};

/* The client runs any number of rounds, then finishes, which makes loop_serve() return. */
void loop_run(struct conn *conn, struct round *round);
void loop_finish(struct conn *conn);
void loop_serve(struct conn *conn);

#endif
