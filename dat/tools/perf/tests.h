/* The table of tests, and the loops that it names. */
#ifndef PERF_TESTS_H
#define PERF_TESTS_H

#include <stdbool.h>
#include <stdint.h>

struct histogram;
struct link;

enum operation {
	OPERATION_SEND,
	OPERATION_WRITE,
	OPERATION_READ,
	OPERATION_CONNECT,
	OPERATION_REGISTER,
};

/* A stretch of a measurement. It does one operation at least, and ends at either bound. */
struct round {
	uint64_t limit, deadline;
	uint64_t done;
	struct histogram *latencies;
};

struct test {
	const char *name, *summary;
	enum operation operation;
	bool pipelined;	 /* has a bandwidth, and no latency */
	bool round_trip; /* its latency is half of what is timed */

	/* The client runs any number of rounds, then finishes, which makes serve return. */
	void (*run)(struct link *link, struct round *round);
	void (*finish)(struct link *link);
	void (*serve)(struct link *link);
};

#define TEST_COUNT 8
extern const struct test tests[TEST_COUNT];

static inline bool moves_data(const struct test *test)
{
	return test->operation <= OPERATION_READ;
}

/* Whether the server takes no part, and would hear nothing between the first round and the last. */
bool server_is_passive(const struct test *test);

/* Times one @operation after another until the round is over. */
void time_each(struct link *link, struct round *round, void (*operation)(struct link *link));

/* latency.c */
void ping_pong_run(struct link *link, struct round *round);
void ping_pong_finish(struct link *link);
void ping_pong_serve(struct link *link);
void read_latency_run(struct link *link, struct round *round);

/* stream.c */
void send_stream_run(struct link *link, struct round *round);
void send_stream_finish(struct link *link);
void send_stream_serve(struct link *link);
void rdma_stream_run(struct link *link, struct round *round);

/* target.c */
void target_check_read(struct link *link, uint64_t message);
void target_sync(struct link *link);
void target_finish(struct link *link);
void target_serve(struct link *link);

/* setup.c */
void connect_run(struct link *link, struct round *round);
void connect_finish(struct link *link);
void connect_serve(struct link *link);
void register_run(struct link *link, struct round *round);

#endif
