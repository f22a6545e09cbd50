/* dat-perf's percentiles, against samples whose answers are known. */
#include <err.h>
#include <inttypes.h>
#include <string.h>

#include "dat/tools/perf/histogram.h"

static struct histogram histogram;

static void expect(unsigned int percent, uint64_t exact)
{
	uint64_t found = histogram_percentile(&histogram, percent);

	if (found > exact || exact - found > exact >> HISTOGRAM_PRECISION)
		errx(1, "percentile %u is %" PRIu64 ", not %" PRIu64, percent, found, exact);
}

int main(void)
{
	for (uint64_t unit = 1; unit <= UINT64_MAX / 1000; unit *= 7) {
		memset(&histogram, 0, sizeof(histogram));
		for (uint64_t i = 1000; i > 0; i--)
			histogram_add(&histogram, i * unit);
		expect(0, unit);
		expect(50, 500 * unit);
		expect(99, 990 * unit);
		histogram_add(&histogram, UINT64_MAX);
		expect(100, UINT64_MAX);
	}
	return 0;
}
