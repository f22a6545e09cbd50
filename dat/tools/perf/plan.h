/* What one measurement is to be, and how the client tells the server in its private data. */
#ifndef PERF_PLAN_H
#define PERF_PLAN_H

#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_SIZE  (1U << 30)
#define MAX_DEPTH 8192U
#define MAX_IDLE  30000U

/* How a side learns that data has come. */
enum mode {
	MODE_POLL,
	MODE_WAIT,
	MODE_MEMORY,
	MODE_COUNT
};

extern const char *const mode_names[MODE_COUNT];

struct plan {
	uint32_t run; /* tells one client's connections from another's */
	const struct test *test;
	enum mode mode;
	uint32_t size, depth, idle;
	bool verify;
	bool last; /* of the client's measurements */
};

/* Why a connection is made. */
enum purpose {
	PURPOSE_MEASURE, /* to carry the traffic of a new measurement */
	PURPOSE_EXTRA,	 /* to lie idle, or to be timed */
	PURPOSE_LAST_EXTRA,
	PURPOSE_COUNT
};

/* Where a side's buffers are. */
struct remote_memory {
	DAT_VADDR address;
	DAT_RMR_CONTEXT key;
};

/* The private data of a connect, and of the accept that answers it. */
struct greeting {
	enum purpose purpose;
	struct plan plan;
	struct remote_memory memory;
};

/* Big-endian, and short enough for any provider. */
struct packed_greeting {
	uint32_t magic, run;
	uint8_t purpose, test, mode, flags;
	uint32_t size, depth, idle, key;
	uint32_t address_high, address_low;
};

struct packed_greeting greeting_pack(const struct greeting *greeting);

/* False unless @data is a greeting of this version whose every field is in range. */
bool greeting_unpack(struct greeting *greeting, const void *data, DAT_COUNT size);

#endif
