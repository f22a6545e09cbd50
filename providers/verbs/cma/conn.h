/* A QP's cm_id, from the request or the accept until the end. */
#ifndef REDAPL_VERBS_CMA_CONN_H
#define REDAPL_VERBS_CMA_CONN_H

#include "providers/common/hello.h"
#include "providers/verbs/cma/id.h"
#include "providers/verbs/qp.h"

/* The order matters: a later stage has got further with the peer. */
enum stage {
	STAGE_NEW,
	STAGE_SENDING_HELLO,
	STAGE_RESOLVING,
	STAGE_REFUSED, /* its request came to nothing */
	STAGE_REQUESTED,
	STAGE_ACCEPTED,
	STAGE_ESTABLISHED,
	STAGE_OVER, /* the peer or the kernel has ended it */
};

struct conn {
	enum stage stage;
	struct cm_id *cm;
	struct attempt *attempt; /* the active side's, until it is established */
};

struct rdma_conn_param conn_param(const struct transport_qp *qp, const uint8_t *data, size_t size);
void conn_event(struct cm_id *cm, const struct id_event *event);
void conn_comm_established(struct transport_qp *qp);
void conn_fail(struct transport_qp *qp, enum cm_status end, const char *why);

#endif
