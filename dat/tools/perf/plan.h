/* What one measurement is to be, and how the client tells the server in its private data. */
#ifndef PERF_PLAN_H
#define PERF_PLAN_H

#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_SIZE  (1U << 30)
#define MAX_DEPTH 8192U
#define MAX_IDLE  30000U

enum operation {
	OPERATION_SEND,
	OPERATION_WRITE,
	OPERATION_READ,
	OPERATION_CONNECT,
	OPERATION_REGISTER,
};

struct test {
	const char *name;
	enum operation operation;
	bool pipelined; /* has a bandwidth, and no latency */
	const char *summary;
};

#define TEST_COUNT 8
extern const struct test tests[TEST_COUNT];

static inline bool moves_data(const struct test *test)
{
	return test->operation <= OPERATION_READ;
}

static inline bool is_ping_pong(const struct test *test)
{
	return !test->pipelined && test->operation <= OPERATION_WRITE;
}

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
struct conn_info {
	enum purpose purpose;
	struct plan plan;
	struct remote_memory memory;
};

/* Big-endian, and short enough for any provider. */
struct wire_conn_info {
	uint32_t magic, run;
	uint8_t purpose, test, mode, flags;
	uint32_t size, depth, idle, key;
	uint32_t address_high, address_low;
};

struct wire_conn_info conn_info_pack(const struct conn_info *info);

/* False unless @data is from this version of dat-perf, and every field is in range. */
bool conn_info_unpack(struct conn_info *info, const void *data, DAT_COUNT size);

#endif
