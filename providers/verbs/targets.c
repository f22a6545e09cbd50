/* Logging the target of a request that the peer refused. */
#include "providers/verbs/targets.h"

#include <inttypes.h>

#include "dat/common/log.h"

RARE void targets_log_refusal(const struct targets *targets, uint64_t wr_id)
{
	for (uint32_t age = 1; age <= TARGETS_KEPT; age++) {
		const struct target *target =
			&targets->latest[(targets->count - age) % TARGETS_KEPT];

		if (target->wr_id != wr_id)
			continue;
		log_warning("the peer refused access to %u bytes at %#" PRIx64 " with key %#x: "
			    "it has no such region, or that lacks the right",
			    target->length, target->address, target->key);
		return;
	}
}
