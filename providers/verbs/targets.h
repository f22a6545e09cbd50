/* The remote memory that a CQ's latest requests named: a device that is refused does not say. */
#ifndef REDAPL_VERBS_TARGETS_H
#define REDAPL_VERBS_TARGETS_H

#include "dapl/transport.h"

enum {
	TARGETS_KEPT = 128
};

struct targets {
	uint32_t count;
	struct target {
		uint64_t wr_id, address;
		uint32_t length, key;
	} latest[TARGETS_KEPT];
};

static inline void targets_add(struct targets *targets, uint64_t wr_id,
			       const struct send_wr *request)
{
	targets->latest[targets->count++ % TARGETS_KEPT] =
		(struct target){ wr_id, request->remote_address, request->length,
				 request->remote_key };
}

/* Says nothing if that request is no longer among them. */
void targets_log_refusal(const struct targets *targets, uint64_t wr_id);

#endif
