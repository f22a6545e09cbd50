/* Decides which frames a link sends next. */
#ifndef REDAPL_TCP_COMPOSE_H
#define REDAPL_TCP_COMPOSE_H

#include "providers/tcp/batch.h"

/* Work that can never be sent. All that comes before it is sent first. */
struct obstacle {
	enum fault fault;
	const struct frame *read; /* the peer's; NULL if the fault is in our next request */
};

/* Fills @batch from the link's cursor on. */
struct obstacle compose(struct transport_link *link, struct batch *batch);
/* The responses that are owed, as far as they fit, and a Terminate unless @fault is none. */
void compose_farewell(struct transport_link *link, struct batch *batch, enum fault fault,
		      const struct frame *culprit);

#endif
