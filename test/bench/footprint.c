/* What an adapter costs while it does nothing: heap for each object, and CPU time. Prints JSON. */
#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "dat/common/record.h"
#include "test/bench/pair.h"
#include "test/fixture/heap.h"

/* Enough that a pool which grows in blocks is charged fairly. */
#define PAIRS 128
#define EVDS  128

/* The watchdog looks twice more at a connection that has fallen idle. */
#define SETTLE_MICROSECONDS 1000000

static size_t sum_records(const char *path)
{
	static _Alignas(struct record) char chunk[RECORD_CHUNK];
	FILE *file = fopen(path, "r");
	size_t sum = 0;

	if (!file)
		err(1, "%s", path);
	while (fread(chunk, sizeof(chunk), 1, file)) {
		size_t at = RECORD_FIRST, size = 1;

		for (; at < sizeof(chunk) && size; at += size) {
			size = ((const struct record *)(void *)(chunk + at))->size;
			sum += size;
		}
	}
	fclose(file);
	return sum;
}

/* redapl keeps some objects outside the heap, each with a record of its own size in a memfd. */
static double bytes_in_use(void)
{
	double bytes = heap_in_use();
	glob_t descriptors;

	glob("/proc/self/fd/*", 0, NULL, &descriptors);
	for (size_t i = 0; i < descriptors.gl_pathc; i++) {
		char target[256] = "";

		if (readlink(descriptors.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
		    strstr(target, RECORD_FILE_NAME))
			bytes += 2.0 * (double)sum_records(descriptors.gl_pathv[i]);
	}
	globfree(&descriptors);
	return bytes;
}

static void measure_heap(struct rig *rig)
{
	struct pair pairs[PAIRS];
	double start, connected, with_evds;

	/* The first connection pays for what all of them share. */
	pair_connect(rig, pair_create(rig));
	start = bytes_in_use();
	for (int i = 0; i < PAIRS; i++)
		pairs[i] = pair_create(rig);
	for (int i = 0; i < PAIRS; i++) {
		pair_connect(rig, pairs[i]);
		pair_exchange(rig, pairs[i]);
	}
	connected = bytes_in_use();
	for (int i = 0; i < EVDS; i++)
		rig_create_evd(rig, DAT_EVD_DTO_FLAG);
	with_evds = bytes_in_use();
	printf("{\"connected\": %f, \"evd\": %f}\n", (connected - start) / (2 * PAIRS),
	       (with_evds - connected) / EVDS);
}

static double cpu_microseconds(const struct rusage *usage)
{
	return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1e6 +
	       (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

static void measure_idle(struct rig *rig)
{
	struct pair pair = pair_create(rig);
	struct rusage before, after;

	pair_connect(rig, pair);
	pair_exchange(rig, pair);
	usleep(SETTLE_MICROSECONDS);
	getrusage(RUSAGE_SELF, &before);
	sleep(1);
	getrusage(RUSAGE_SELF, &after);
	/* One of the switches is our own sleep. */
	printf("{\"cpu_us\": %f, \"wakeups\": %ld}\n",
	       cpu_microseconds(&after) - cpu_microseconds(&before),
	       after.ru_nvcsw - before.ru_nvcsw - 1);
}

int main(int argc, char **argv)
{
	static struct rig rig;

	if (argc != 3 || (strcmp(argv[1], "heap") != 0 && strcmp(argv[1], "idle") != 0))
		errx(2, "give heap or idle, then the name of an adapter");
	rig_open(&rig, argv[2]);
	if (strcmp(argv[1], "heap") == 0)
		measure_heap(&rig);
	else
		measure_idle(&rig);
	MUST(dat_ia_close(rig.ia, DAT_CLOSE_ABRUPT_FLAG));
	return 0;
}
