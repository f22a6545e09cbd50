/* The values of options. A bad one ends the program with a message that names @option. */
#ifndef PERF_VALUES_H
#define PERF_VALUES_H

#include "dat/tools/perf/options.h"

uint64_t parse_count(const char *option, const char *text, uint64_t min, uint64_t max);

/* Seconds, to nanoseconds. */
uint64_t parse_time(const char *option, const char *text, double min, double max);

/* Such as "8,1K:4K", which is 8, 1024, 2048 and 4096. Returns how many. */
unsigned int parse_sizes(const char *option, const char *text, uint32_t sizes[MAX_SIZES]);

/* Such as "0,2-3". */
cpu_set_t parse_cpus(const char *option, const char *text);

enum mode parse_mode(const char *option, const char *text);

#endif
