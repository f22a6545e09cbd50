/*
 * An adapter's objects stay on the port that had its address at the open, but rdma_cm binds each
 * new id to the port that has it now. After a bond has failed over, the two differ.
 */
#ifndef REDAPL_VERBS_CMA_FAILOVER_H
#define REDAPL_VERBS_CMA_FAILOVER_H

#include "providers/verbs/cma/id.h"

/* Part of a device's key, so that an adapter opened after a failover gets the new port. */
unsigned failover_count(void);
void note_failover(const struct transport *transport);
/* For an id that is bound. If so, it logs and notes the failover. */
bool is_on_another_port(const struct cm_id *cm);

#endif
