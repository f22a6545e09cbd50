/* Buffers that are in use only within one call, so that each thread needs but one of each. */
#ifndef REDAPL_TCP_RDMAP_SCRATCH_H
#define REDAPL_TCP_RDMAP_SCRATCH_H

#include "providers/tcp/rdmap/batch.h"
#include "providers/tcp/rdmap/input.h"

struct scratch {
	struct batch batch;
	uint8_t staging[STAGING_SIZE];
};

/* NULL if @qp has ended instead. */
struct scratch *scratch_for(struct transport_qp *qp);

#endif
