/* Endpoints. */
#ifndef REDAPL_TRANSFER_EP_H
#define REDAPL_TRANSFER_EP_H

#include "dapl/event/queue.h"
#include "dapl/memory/rmr.h"
#include "dapl/transfer/state.h"

enum {
	FENCE_FLAGS = DAT_COMPLETION_BARRIER_FENCE_FLAG | DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG,
	ALL_COMPLETION_FLAGS = DAT_COMPLETION_SUPPRESS_FLAG | DAT_COMPLETION_SOLICITED_WAIT_FLAG |
			       DAT_COMPLETION_UNSIGNALLED_FLAG | DAT_COMPLETION_BARRIER_FENCE_FLAG |
			       DAT_COMPLETION_EVD_THRESHOLD_FLAG |
			       DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG,
};

static inline void counter_add(struct counter *counter, uint64_t bytes)
{
	counter->count++;
	counter->bytes += bytes;
}

enum {
	OPCODES = OP_INVALIDATE + 1,
	ARRIVALS = ARRIVAL_WRITE_IMMEDIATE + 1
};

_Static_assert((int)OP_BIND == RECORD_OPCODES && (int)OP_WRITE == RECORD_SEND_OPCODES &&
		       (int)ARRIVALS == RECORD_ARRIVALS,
	       "the record counts every transfer");

struct connection {
	/* These outlast a reset. */
	uint64_t connects, disconnects;

	struct ep *ep;
	struct transport_cq *request_cq, *receive_cq;
	union address peer;
	DAT_CONN_QUAL local_qualifier, remote_qualifier;
	struct private_data data; /* of the accept or the reject */

	/* Serves each state in turn: the deadline, the next probe, and an end to carry out. */
	struct timer timer;
	struct countdown countdown; /* of the attempt, or of a graceful disconnect */
	uint64_t close_deadline;    /* NEVER, until a flush shows that the QP is dead */
	uint32_t drain_position;    /* the transport's, when the countdown last started */
	bool request_done;	    /* since then */
	bool established;	    /* and the event has yet to be posted */
	bool ended;
	bool closing; /* the QP takes no more work */
	enum cm_event end;
	const char *why;

	struct event *established_event, *last_event;
	struct fifo held_receives;    /* receives that finished before ESTABLISHED, or while it is
					 closing */
	struct fifo flushed_requests; /* while it is closing */
	struct wqe drain_wr;
	bool drain_posted;
	uint8_t probe_phase;
	uint32_t probes;
	uint64_t traffic_seen;
	struct rmr_set rmrs;
	struct list lookups; /* of a datagram endpoint */
};

struct ep {
	struct object object;
	DAT_EP_STATE state;
	int unsignalled; /* requests since the last one that the device will report */
	int unsignalled_max;
	struct transport_qp *qp;       /* during an attempt or a connection */
	struct transport_qp *idle_qp;  /* made ahead of the next one, or NULL */
	struct connection *connection; /* from the first attempt on */
	struct work_queue sq, rq;
	struct pz *pz;
	struct srq *srq;
	struct evd *connect_evd;
	DAT_EP_ATTR attr; /* srq_soft_hw is the armed soft watermark */
	DAT_COUNT hard_watermark;
	int early_sge_count;	     /* segments in @early_sges */
	DAT_LMR_TRIPLET *early_sges; /* of the receives posted before there is a QP */
};

static inline bool ep_has_open_qp(const struct ep *ep)
{
	return ep->qp && !ep->connection->closing;
}

static inline bool ep_is_datagram(const struct ep *ep)
{
	return ep->attr.service_type == (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
}

/* It has the counters of the data path. */
static inline struct ep_record *ep_record(const struct ep *ep)
{
	return record_of(ep);
}

/* Unless it has an SRQ. The fast paths keep no count of their own for this. */
static inline int ep_pending_receives(const struct ep *ep)
{
	return record_pending_receives(ep_record(ep));
}

#endif
