/* The handshake's three messages, and the moves of the QP that go with them. */
#ifndef REDAPL_VERBS_CMA_HANDSHAKE_H
#define REDAPL_VERBS_CMA_HANDSHAKE_H

#include "providers/verbs/cma/id.h"
#include "providers/verbs/qp.h"

/*
 * Before rdma-core 23, librdmacm answers an accept by itself and shows nobody the attributes. So it
 * is lent the QP, which it moves to RTS, or to the error state if the request is rejected.
 */
bool library_moves_qps(const struct transport *transport);
void warn_of_lost_settings(const struct transport *transport);

/* Each returns an errno, or 0. */
int handshake_request(struct transport_qp *qp, struct rdma_cm_id *id,
		      struct rdma_conn_param *offer);
int handshake_accept(struct transport_qp *qp, struct rdma_cm_id *id, struct rdma_conn_param *offer);
/* Answers a CONNECT_RESPONSE. */
int handshake_confirm(struct transport_qp *qp, struct rdma_cm_id *id,
		      const struct rdma_conn_param *response);
/* Once it is established. Harmless if the QP was not lent. */
void handshake_take_back(struct transport_qp *qp, struct rdma_cm_id *id);

#endif
