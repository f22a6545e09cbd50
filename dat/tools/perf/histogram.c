/* Any number of durations in a fixed space, each kept to 1 part in 1024. */
#include "dat/tools/perf/histogram.h"

/* A bucket's index reads like a floating-point number: an exponent, then the leading bits. */
#define STEPS (UINT64_C(1) << HISTOGRAM_PRECISION)

static uint64_t bucket_of(uint64_t value)
{
	uint64_t shift = (uint64_t)(63 - HISTOGRAM_PRECISION - __builtin_clzll(value | STEPS));

	return shift * STEPS + (value >> shift);
}

static uint64_t value_of(uint64_t bucket)
{
	uint64_t shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return (bucket - shift * STEPS) << shift;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	histogram->buckets[bucket_of(value)]++;
	histogram->count++;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	uint64_t seen = 0;

	for (uint64_t bucket = 0; seen < histogram->count; bucket++) {
		seen += histogram->buckets[bucket];
		if (seen && seen * 100 >= histogram->count * percent)
			return value_of(bucket);
	}
	return 0;
}
