/* An endpoint's connection, from the attempt to its one last event. */
#ifndef REDAPL_CONNECTION_CONNECTION_H
#define REDAPL_CONNECTION_CONNECTION_H

#include "dapl/transfer/ep_state.h"

/* Gives @ep its QP and hands over its early receives. On failure, nothing has changed. */
DAT_RETURN connection_open(struct ep *ep, enum cm_event cm_event);
/* Names the peer of an opened connection, and sets the deadline of the attempt. */
void connection_start(struct ep *ep, const union address *peer, DAT_CONN_QUAL remote_qualifier,
		      uint64_t timeout);
/* As the endpoint is freed: no event follows. */
void connection_destroy(struct ep *ep);

#endif
