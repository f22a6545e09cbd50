/* The command line. */
#ifndef PERF_OPTIONS_H
#define PERF_OPTIONS_H

#include <sched.h>

#include "dat/tools/perf/plan.h"

#define MAX_SIZES 64

enum role {
	ROLE_BOTH,
	ROLE_SERVER,
	ROLE_CLIENT,
};

struct options {
	enum role role;
	const char *adapter; /* NULL to choose one */
	const char *host;
	DAT_CONN_QUAL port; /* 0 for any */
	uint64_t timeout;
	cpu_set_t cpus, server_cpus; /* empty to leave a process unpinned */
	bool json;

	const struct test *tests[TEST_COUNT];
	unsigned int test_count;
	uint32_t sizes[MAX_SIZES];
	unsigned int size_count;
	uint64_t time, iterations; /* UINT64_MAX for no bound */
	enum mode mode;
	uint32_t depth; /* 0 to suit the size */
	uint32_t idle;
	bool verify;
};

/* Exits after --help, and on any mistake. */
void options_parse(struct options *options, int argc, char **argv);

#endif
