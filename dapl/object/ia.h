/* Interface adapters. */
#ifndef REDAPL_OBJECT_IA_H
#define REDAPL_OBJECT_IA_H

#include <pthread.h>

#include "dapl/object/handle.h"
#include "dapl/os/table.h"

enum {
	NAMED_ATTRIBUTES_MAX = 20
};

struct agent_thread {
	bool started;
	pthread_t id;
	struct list calls;	   /* under the leaf lock */
	atomic_uint queued, ended; /* calls so far, and the close */
};

struct ia {
	struct object object;
	char name[DAT_NAME_MAX_LENGTH];
	/* A copy for the consumer, who may write a port into it. */
	union address address;
	struct evd *async_evd;
	struct list objects[OBJECT_TYPES];
	struct list zones;   /* its PZs again, for posts: under the leaf lock */
	unsigned long_calls; /* that have released the control lock */
	atomic_uint long_calls_ended;
	bool closing;
	struct table lmrs_by_remote_key, rmrs_by_key;
	struct table lookups_by_address, lookups_by_record;
	struct agent_thread agents;
	DAT_NAMED_ATTR attributes[NAMED_ATTRIBUTES_MAX];
	int attribute_count;
	DAT_NAMED_ATTR *port_status; /* among them, on an RDMA device */
	struct address_text second_address;
	char mtu_text[sizeof("4294967295")];
	char port_text[sizeof("255")];
	char guid_text[4 * sizeof("ffff")];
	char gid_text[8 * sizeof("ffff")];
	uint64_t counters[DCNT_IA_ALL_COUNTERS];
};

static inline struct ia_record *ia_record(const struct ia *ia)
{
	return record_of(ia);
}

#define object_of(node, type) ((type *)container_of(node, struct object, siblings))

#endif
