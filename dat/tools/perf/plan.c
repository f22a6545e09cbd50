/* What one measurement is to be, and how the client tells the server in its private data. */
#include "dat/tools/perf/plan.h"

#include <arpa/inet.h>
#include <string.h>

#include "dat/tools/perf/tests.h"

#define MAGIC	    0x64706601 /* "dpf", then the version */
#define FLAG_VERIFY 0x1
#define FLAG_LAST   0x2

const char *const mode_names[MODE_COUNT] = {
	[MODE_POLL] = "poll",
	[MODE_WAIT] = "wait",
	[MODE_MEMORY] = "memory",
};

struct packed_greeting greeting_pack(const struct greeting *greeting)
{
	const struct plan *plan = &greeting->plan;

	return (struct packed_greeting){
		.magic = htonl(MAGIC),
		.run = htonl(plan->run),
		.purpose = (uint8_t)greeting->purpose,
		.test = (uint8_t)(plan->test - tests),
		.mode = (uint8_t)plan->mode,
		.flags = (plan->verify ? FLAG_VERIFY : 0) | (plan->last ? FLAG_LAST : 0),
		.size = htonl(plan->size),
		.depth = htonl(plan->depth),
		.idle = htonl(plan->idle),
		.key = htonl(greeting->memory.key),
		.address_high = htonl((uint32_t)(greeting->memory.address >> 32)),
		.address_low = htonl((uint32_t)greeting->memory.address),
	};
}

static bool in_range(const struct plan *plan)
{
	return plan->size >= 1 && plan->size <= MAX_SIZE && plan->depth >= 1 &&
	       plan->depth <= MAX_DEPTH && plan->idle <= MAX_IDLE;
}

bool greeting_unpack(struct greeting *greeting, const void *data, DAT_COUNT size)
{
	struct packed_greeting packed;

	/* Some providers pad private data, so it may be longer. */
	if (size < (DAT_COUNT)sizeof(packed))
		return false;
	memcpy(&packed, data, sizeof(packed));
	if (ntohl(packed.magic) != MAGIC || packed.purpose >= PURPOSE_COUNT ||
	    packed.test >= TEST_COUNT || packed.mode >= MODE_COUNT)
		return false;

	greeting->purpose = packed.purpose;
	greeting->plan = (struct plan){
		.run = ntohl(packed.run),
		.test = &tests[packed.test],
		.mode = packed.mode,
		.size = ntohl(packed.size),
		.depth = ntohl(packed.depth),
		.idle = ntohl(packed.idle),
		.verify = packed.flags & FLAG_VERIFY,
		.last = packed.flags & FLAG_LAST,
	};
	greeting->memory = (struct remote_memory){
		.address = (DAT_VADDR)ntohl(packed.address_high) << 32 | ntohl(packed.address_low),
		.key = ntohl(packed.key),
	};
	return in_range(&greeting->plan);
}
