/* What one measurement is to be, and how the client tells the server in its private data. */
#include "dat/tools/perf/plan.h"

#include <arpa/inet.h>
#include <string.h>

#define MAGIC	    0x64706601 /* "dpf", then the version */
#define FLAG_VERIFY 0x1
#define FLAG_LAST   0x2

/* A test's place here is its number on the wire. */
const struct test tests[TEST_COUNT] = {
	{ "send-lat", OPERATION_SEND, false, "one-way latency of a send: half a ping-pong" },
	{ "write-lat", OPERATION_WRITE, false,
	  "one-way latency of an RDMA write: half a ping-pong" },
	{ "read-lat", OPERATION_READ, false, "latency of an RDMA read, there and back" },
	{ "send-bw", OPERATION_SEND, true, "bandwidth and message rate of pipelined sends" },
	{ "write-bw", OPERATION_WRITE, true,
	  "bandwidth and message rate of pipelined RDMA writes" },
	{ "read-bw", OPERATION_READ, true, "bandwidth and message rate of pipelined RDMA reads" },
	{ "connect", OPERATION_CONNECT, false,
	  "creating, connecting, disconnecting and freeing an endpoint" },
	{ "register", OPERATION_REGISTER, false, "creating and freeing a memory region" },
};

const char *const mode_names[MODE_COUNT] = {
	[MODE_POLL] = "poll",
	[MODE_WAIT] = "wait",
	[MODE_MEMORY] = "memory",
};

struct wire_conn_info conn_info_pack(const struct conn_info *info)
{
	const struct plan *plan = &info->plan;

	return (struct wire_conn_info){
		.magic = htonl(MAGIC),
		.run = htonl(plan->run),
		.purpose = (uint8_t)info->purpose,
		.test = (uint8_t)(plan->test - tests),
		.mode = (uint8_t)plan->mode,
		.flags = (uint8_t)((plan->verify ? FLAG_VERIFY : 0) | (plan->last ? FLAG_LAST : 0)),
		.size = htonl(plan->size),
		.depth = htonl(plan->depth),
		.idle = htonl(plan->idle),
		.key = htonl(info->memory.key),
		.address_high = htonl((uint32_t)(info->memory.address >> 32)),
		.address_low = htonl((uint32_t)info->memory.address),
	};
}

static bool in_range(const struct plan *plan)
{
	return plan->size >= 1 && plan->size <= MAX_SIZE && plan->depth >= 1 &&
	       plan->depth <= MAX_DEPTH && plan->idle <= MAX_IDLE;
}

bool conn_info_unpack(struct conn_info *info, const void *data, DAT_COUNT size)
{
	struct wire_conn_info packed;

	/* Some providers pad private data, so it may be longer. */
	if (size < (DAT_COUNT)sizeof(packed))
		return false;
	memcpy(&packed, data, sizeof(packed));
	if (ntohl(packed.magic) != MAGIC || packed.purpose >= PURPOSE_COUNT ||
	    packed.test >= TEST_COUNT || packed.mode >= MODE_COUNT)
		return false;

	info->purpose = packed.purpose;
	info->plan = (struct plan){
		.run = ntohl(packed.run),
		.test = &tests[packed.test],
		.mode = packed.mode,
		.size = ntohl(packed.size),
		.depth = ntohl(packed.depth),
		.idle = ntohl(packed.idle),
		.verify = packed.flags & FLAG_VERIFY,
		.last = packed.flags & FLAG_LAST,
	};
	info->memory = (struct remote_memory){
		.address = (DAT_VADDR)ntohl(packed.address_high) << 32 | ntohl(packed.address_low),
		.key = ntohl(packed.key),
	};
	return in_range(&info->plan);
}
