/* The tests of the threads program. Each prints its figures as JSON. */
#ifndef BENCH_THREADS_H
#define BENCH_THREADS_H

#include <pthread.h>

#include "test/bench/pair.h"

#define CACHE_LINE 128 /* with the neighbour that the CPU prefetches */
#define MAX_BURST  16  /* a default endpoint's depth in OFA's library */

enum evd_owner {
	EVD_PER_ENDPOINT,
	EVD_PER_THREAD,
	EVD_PER_PROCESS
};

struct options {
	char *adapter;
	int threads;
	int connections; /* of each thread */
	int burst;
	enum evd_owner evd_owner;
	double seconds;
};

void measure_polls(const struct options *options);
void measure_sends(const struct options *options);
void measure_waits(const struct options *options);
void measure_echoes(const struct options *options);
void measure_stalls(const struct options *options);

double seconds_on(clockid_t clock);
/* @cpu counts round the CPUs that the program was started on. */
void pin_thread(int cpu);
pthread_t start_thread(void *(*body)(void *), void *argument);
void poll_empty(DAT_EVD_HANDLE evd);

#endif
