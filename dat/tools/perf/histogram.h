/* Any number of durations in a fixed space, each kept to 1 part in 1024. */
#ifndef PERF_HISTOGRAM_H
#define PERF_HISTOGRAM_H

#include <stdint.h>

#define HISTOGRAM_PRECISION 10 /* bits */

struct histogram {
	uint64_t count;
	uint64_t buckets[(64 - HISTOGRAM_PRECISION + 1) << HISTOGRAM_PRECISION];
};

void histogram_add(struct histogram *histogram, uint64_t value);

/* The least value that @percent of the samples do not exceed; 0 gives the minimum. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent);

#endif
