/* A QP: its socket, its queues, and how far each direction has come. iWARP has no ACK, so an empty
 * RDMA Read, a "confirmation", follows sends and writes, and its response completes them. */
#ifndef REDAPL_TCP_RDMAP_QP_H
#define REDAPL_TCP_RDMAP_QP_H

#include "dapl/os/list.h"
#include "providers/tcp/rdmap/deliver.h"
#include "providers/tcp/rdmap/input.h"
#include "providers/tcp/rdmap/local.h"
#include "providers/tcp/rdmap/ring.h"
#include "providers/tcp/rdmap/rnr_queue.h"
#include "providers/tcp/rdmap/transmit.h"

enum {
	READS_MAX = 64,
	/* Read slots beyond the consumer's, for the empty reads that confirm sends and writes. */
	CONFIRMATION_SLOTS = 4,
};

enum phase {
	PHASE_NEW,
	PHASE_CONNECTING,
	PHASE_REQUESTED,
	PHASE_ACCEPTED, /* established by the peer's first frame */
	PHASE_OPEN,
	PHASE_ENDED,
};

/* See progress/coalesce.h. */
struct coalesce {
	struct list node; /* on the poller's deferred list */
	uint64_t due;
	uint64_t sent_at;
	uint64_t asked_at; /* when a confirmation came that no post has followed yet, or 0 */
	uint32_t gathered;
	uint32_t streak; /* confirmations in a row that a post followed quickly */
	uint8_t backoff; /* each step doubles the streak that is needed */
};

/* See progress/keepalive.h. */
struct keepalive {
	struct timer timer;
	/* Both as they were at the last look. */
	uint32_t segments_in, responses;
	uint32_t silent_rounds;
};

struct transport_qp {
	struct transport *transport;
	struct transport_cq *cq;	 /* either of them */
	struct transport_poller *poller; /* from its start on */
	struct ep *ep;
	const struct transport_pd *pd;
	struct transport_srq *srq;
	enum phase phase;
	int fd;
	struct local *local;   /* NULL on TCP */
	uint32_t epoll_events; /* 0 unless the poller has the socket */
	uint16_t local_port;
	uint16_t read_slots;	 /* how many reads the peer takes at once */
	uint16_t consumer_reads; /* how many of those may be the consumer's */
	bool confirms;		 /* or else sends and writes complete when TCP takes them */
	bool takes_acks;	 /* or else it knows ACK_HOLD at most */
	uint32_t peer_timeout_ms;
	bool crc;
	bool closing; /* the core knows of the end already */
	/* What its Terminate will say. */
	enum fault fault;
	bool has_bad_frame;
	struct frame bad_frame;

	struct ring sq;	       /* struct send_wqe */
	struct ring orq;       /* struct orq_entry: our reads and atomics that are on the wire */
	struct ring rq;	       /* struct recv_wqe */
	struct ring responses; /* struct frame: the peer's reads, and the results of its atomics */
	uint32_t rd_atomics_done; /* the consumer's reads and atomics that have completed */

	struct transmitter tx;
	struct coalesce coalesce;
	struct input rx;
	struct delivery delivery;
	struct rnr_queue rnr;
	struct keepalive keepalive;
	struct list in_transport, in_poller;
	struct list starved_node;      /* on its SRQ's list of QPs that wait for a buffer */
	struct attempt *attempt;       /* while it connects */
	struct invitation *invitation; /* while its requester may yet choose shared memory */
};

static inline bool qp_is_live(const struct transport_qp *qp)
{
	return qp->phase != PHASE_ENDED;
}

/* These only record the end and tell the core, so they may be called from any depth. */
void qp_end(struct transport_qp *qp, enum cm_status end, const char *why,
	    const struct private_data *data);
/* The stream ended, with @error or with 0. */
void qp_lost(struct transport_qp *qp, int error);
/* A Terminate will follow, which quotes @bad_frame unless that is NULL. */
void qp_fault(struct transport_qp *qp, enum fault fault, const struct frame *bad_frame);

#endif
