/* Decides which frames a QP sends next. */
#ifndef REDAPL_TCP_RDMAP_COMPOSE_H
#define REDAPL_TCP_RDMAP_COMPOSE_H

#include "providers/tcp/rdmap/batch.h"

/* Work that can never be sent. All that comes before it is sent first. */
struct tx_error {
	enum fault fault;
	const struct frame *read; /* the peer's; NULL if the fault is in our next request */
};

/* Fills @batch from the QP's cursor on. */
struct tx_error compose(struct transport_qp *qp, struct batch *batch);
/* The responses that are owed, as far as they fit, what has been placed, and a Terminate if the QP
 * has a fault. */
void compose_last_frames(struct transport_qp *qp, struct batch *batch);
/* The first and the last of those, each on its own. False if no response is owed. */
bool compose_last_responses(struct transport_qp *qp, struct batch *batch);
void compose_terminate(struct transport_qp *qp, struct batch *batch);

#endif
