/* The pause that a QP asks of a sender that finds no receive. See providers/common/early_send.h. */
#ifndef REDAPL_VERBS_RNR_PAUSE_H
#define REDAPL_VERBS_RNR_PAUSE_H

#include "providers/verbs/qp.h"

/* A new QP's @post_recv. It puts the driver's in its own place, so that later posts pay nothing. */
int post_first_recv(struct ibv_qp *verbs_qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused);

/* Before an accept. If it is needed, makes the pause long until just after the first receive. */
void rnr_pause_lengthen(struct transport_qp *qp);
/* As InfiniBand encodes it. */
uint8_t rnr_pause_code(const struct transport_qp *qp);
void rnr_pause_free(struct transport_qp *qp);

#endif
