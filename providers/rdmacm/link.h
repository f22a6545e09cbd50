/* A QP and the cm_id that connects it. We own the QP, so librdmacm never moves it. */
#ifndef REDAPL_RDMACM_LINK_H
#define REDAPL_RDMACM_LINK_H

#include "providers/rdmacm/cm.h"
#include "providers/rdmacm/srq.h"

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

/* A queue's place in a CQ. */
struct cq_room {
	struct transport_cq *cq;
	struct cq_part *part;
	int entries;
};

struct transport_link {
	struct ibv_qp *qp;
	uint32_t qp_number;
	uint32_t max_inline;
	enum stage stage;
	struct transport *transport;
	struct ep *ep; /* NULL if it is closed, but its QP must wait for a worker */
	struct transport_link *next_in_bucket;
	struct transport_pd *pd;
	struct cq_room requests, receives;
	struct srq_outlet *outlet;
	bool datagram;
	bool took_last_buffer;
	uint8_t reads_in, reads_out;

	struct cm *cm;
	struct attempt *attempt; /* the active side's, until its request is sent */
};

struct transport_link *link_find(const struct transport *transport, uint32_t qp_number);

/* The two moves to RTS, with the attributes that the handshake has settled. An errno, or 0. */
int link_ready_qp(struct transport_link *link, const struct rdma_conn_param *agreed);
struct rdma_conn_param link_offer(const struct transport_link *link, const uint8_t *data,
				  size_t size);

/* connect.c */
DAT_RETURN attempt_prepare(struct transport_link *link);
void attempt_drop(struct transport_link *link);

/* handshake.c: the events of a link's cm_id, from its request on. */
void link_event(struct cm *cm, const struct cm_event *event);
void link_fail(struct transport_link *link, enum link_end end, const char *why);

#endif
