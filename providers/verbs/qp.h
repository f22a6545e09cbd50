/* Queue pairs. We own them, so no library moves one behind our back. */
#ifndef REDAPL_VERBS_QP_H
#define REDAPL_VERBS_QP_H

#include "providers/verbs/srq.h"

/* A work queue's share of a CQ. */
struct cq_reservation {
	struct transport_cq *cq;
	struct cq_part *part;
	int entries;
	struct transport_qp *qp;
	struct table_node by_number;
};

struct transport_qp {
	struct ibv_qp *verbs;
	int (*post_recv)(struct ibv_qp *verbs_qp, struct ibv_recv_wr *wr,
			 struct ibv_recv_wr **refused);
	struct long_pause *long_pause; /* see rnr_pause.h */
	uint32_t qp_number;
	uint32_t max_inline;
	struct transport *transport;
	struct ep *ep; /* NULL before its start, and after its close */
	struct transport_pd *pd;
	struct cq_reservation send_cqes, recv_cqes;
	struct srq_cq_ref *srq_cq;
	bool datagram, started;
	bool last_wqe_reached;
	bool no_spare_slot;
	bool takes_no_work;
	bool abandoned;
	uint8_t reads_in, reads_out;
	atomic_bool connected; /* it is, or once was */
	struct conn *conn;     /* the connection manager's, from malloc() */
};

static inline struct transport_qp *qp_find(struct transport_cq *cq, uint32_t qp_number)
{
	struct table_node *node = table_find(&cq->qps, qp_number);

	return node ? container_of(node, struct cq_reservation, by_number)->qp : NULL;
}

/* The connection manager's part of transport_qp_start() has succeeded. */
void qp_start(struct transport_qp *qp, struct ep *ep);
/* Moves it from INIT to RTS, or leaves it there. With an SRQ, it takes buffers from then on. */
DAT_RETURN qp_ready_datagram(const struct transport_qp *qp);
/* Moves it to RTR or RTS, with the settings laid over @attr. An errno, or 0. */
int qp_modify(struct transport_qp *qp, struct ibv_qp_attr *attr, int mask);
/* Moves it to the error state. An errno, or 0. */
int qp_stop(const struct transport_qp *qp);
/* Stops it, and reports what it finished. @was_ready: it had reached RTR. */
void qp_flush(struct transport_qp *qp, bool was_ready);
/* Reports what it has finished, and parts it from its endpoint. It can be freed at any later time.
 */
void qp_abandon(struct transport_qp *qp);
void qp_free(struct transport_qp *qp);
void qp_free_on_worker(struct transport_qp *qp);
/* Follows qp_flush(). While the port is down, it leaves the rest to a worker. */
void qp_free_flushed(struct transport_qp *qp);

#endif
