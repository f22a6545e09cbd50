/* Giving a peer on this host frames, loans, and the count of its messages that are placed. */
#ifndef REDAPL_TCP_RDMAP_LOCAL_OUTPUT_H
#define REDAPL_TCP_RDMAP_LOCAL_OUTPUT_H

#include "providers/tcp/rdmap/qp.h"

/* Whole or not at all. False also for a loan: the cursor stays until the peer has copied that. */
bool local_write(struct transport_qp *qp, const struct batch *batch);
/* Short sends and writes skip the batch, which costs more than all else. False if more is to go. */
bool local_write_fast(struct transport_qp *qp);
bool local_may_write(const struct transport_qp *qp);
/* Moves the cursor past the loan, or not, if the peer has answered. */
void local_settle_loan(struct transport_qp *qp);
/* Of a QP that has ended: recalls its loan and, given a @batch, writes its last frames. */
void local_finish(struct transport_qp *qp, struct batch *batch);

/* Stands for confirmations, and outlives this process. It may leave a bell owed. */
void local_tell_placed(struct transport_qp *qp);
/* If the peer has asked for one. */
void local_ring_bell(struct transport_qp *qp);

#endif
