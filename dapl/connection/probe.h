/* Probing the peers of idle connections. */
#ifndef REDAPL_CONNECTION_PROBE_H
#define REDAPL_CONNECTION_PROBE_H

#include "dapl/transfer/ep.h"

/* The connection has been established. */
void probe_start(struct ep *ep);
/* When probe_if_idle() is next due, or NEVER. */
uint64_t probe_due(const struct ep *ep);
void probe_if_idle(struct ep *ep);

#endif
