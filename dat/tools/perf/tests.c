/* The table of tests. */
#include "dat/tools/perf/tests.h"

#include "dat/tools/perf/clock.h"
#include "dat/tools/perf/histogram.h"

/* A test's place here is its number on the wire. */
const struct test tests[TEST_COUNT] = {
	{
		.name = "send-lat",
		.summary = "one-way latency of a send: half a ping-pong",
		.operation = OPERATION_SEND,
		.round_trip = true,
		.run = ping_pong_run,
		.finish = ping_pong_finish,
		.serve = ping_pong_serve,
	},
	{
		.name = "write-lat",
		.summary = "one-way latency of an RDMA write: half a ping-pong",
		.operation = OPERATION_WRITE,
		.round_trip = true,
		.run = ping_pong_run,
		.finish = ping_pong_finish,
		.serve = ping_pong_serve,
	},
	{
		.name = "read-lat",
		.summary = "latency of an RDMA read, there and back",
		.operation = OPERATION_READ,
		.run = read_latency_run,
		.finish = target_finish,
		.serve = target_serve,
	},
	{
		.name = "send-bw",
		.summary = "bandwidth and message rate of pipelined sends",
		.operation = OPERATION_SEND,
		.pipelined = true,
		.run = send_stream_run,
		.finish = send_stream_finish,
		.serve = send_stream_serve,
	},
	{
		.name = "write-bw",
		.summary = "bandwidth and message rate of pipelined RDMA writes",
		.operation = OPERATION_WRITE,
		.pipelined = true,
		.run = rdma_stream_run,
		.finish = target_finish,
		.serve = target_serve,
	},
	{
		.name = "read-bw",
		.summary = "bandwidth and message rate of pipelined RDMA reads",
		.operation = OPERATION_READ,
		.pipelined = true,
		.run = rdma_stream_run,
		.finish = target_finish,
		.serve = target_serve,
	},
	{
		.name = "connect",
		.summary = "creating, connecting, disconnecting and freeing an endpoint",
		.operation = OPERATION_CONNECT,
		.run = connect_run,
		.finish = connect_finish,
		.serve = connect_serve,
	},
	{
		.name = "register",
		.summary = "creating and freeing a memory region",
		.operation = OPERATION_REGISTER,
		.run = register_run,
		.finish = target_finish,
		.serve = target_serve,
	},
};

bool server_is_passive(const struct test *test)
{
	return test->serve == target_serve;
}

void time_each(struct link *link, struct round *round, void (*operation)(struct link *link))
{
	uint64_t now = clock_now();

	do {
		uint64_t start = now;

		operation(link);
		now = clock_now();
		histogram_add(round->latencies, now - start);
	} while (++round->done < round->limit && now < round->deadline);
}
