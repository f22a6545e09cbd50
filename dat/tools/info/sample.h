/* The records of the running DAT processes at one moment. Nothing in them is trusted. */
#ifndef REDAPL_INFO_SAMPLE_H
#define REDAPL_INFO_SAMPLE_H

#include <stddef.h>
#include <sys/types.h>

#include "dat/common/record.h"

/* By handle. Each is long enough for its kind, and its strings end. */
struct record_list {
	const void **at;
	size_t count;
};

struct sample {
	pid_t pid;
	uint64_t time; /* nanoseconds of CLOCK_MONOTONIC */
	char name[64];
	char state; /* the kernel's letter */
	unsigned long long cpu_ticks;
	ino_t network; /* its namespace */
	char *bytes;
	size_t size;
	struct record_list records[RECORD_KINDS];
};

/* By pid. */
struct samples {
	struct sample *at;
	size_t count;
};

/* Of every process that shows records, and that this user may look at. */
struct samples samples_take(void);
void samples_free(struct samples *samples);
const struct sample *samples_find(const struct samples *samples, pid_t pid);
const char *why_no_sample(pid_t pid);

const void *sample_find(const struct sample *sample, enum record_kind kind, uint64_t handle);

/* Zeroed, and never NULL: without memory, the program ends. */
void *new_array(size_t count, size_t size);

#endif
