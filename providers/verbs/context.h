/* An open port of an RDMA device. A connection manager embeds it in a structure of its own. */
#ifndef REDAPL_VERBS_CONTEXT_H
#define REDAPL_VERBS_CONTEXT_H

#include <infiniband/verbs.h>

#include "dapl/os/list.h"
#include "dapl/transport.h"
#include "providers/verbs/quirks.h"

/*
 * A worker may be stuck in a call long after the core has closed the device. So this, and each
 * object that such a call may hold, counts its references and goes with the last.
 */
struct transport {
	unsigned references;
	struct device *device; /* NULL once closed */
	struct loop *loop;
	struct control *control;
	/* The connection manager's. */
	void (*free)(struct transport *transport);
	/* These two may be NULL. */
	void (*port_changed)(struct transport *transport); /* its LID, GIDs or partitions */
	void (*comm_established)(struct transport_qp *qp); /* data has overtaken the handshake */

	/* A context of our own, so that nobody else in the process takes its asynchronous events.
	 */
	struct ibv_context *verbs;
	struct ibv_cq *first_cq; /* never used: see first_cq_entries */
	struct watch async_watch;
	struct ibv_device_attr limits;
	struct quirks quirks;
	uint8_t ack_retries;
	struct ibv_port_attr port;
	uint8_t port_number;
	uint16_t pkey; /* on InfiniBand, unless 0, pkey_index follows it: see port.h */
	uint16_t pkey_index;
	uint32_t qkey;
	bool iwarp, windows, atomics;
	bool gives_last_wqe; /* it has done so */
	bool missed_last_wqe;
	atomic_bool lost;

	struct list cqs;
	struct timer sweep;
	unsigned qp_count; /* that have started */

	struct list jobs;
	unsigned workers;
};

static inline struct transport *transport_get(struct transport *transport)
{
	transport->references++;
	return transport;
}

void transport_put(struct transport *transport);
/* Sets @watch's handler only on success. */
DAT_RETURN watch_nonblocking(const struct transport *transport, struct watch *watch, int fd,
			     uint32_t epoll_events,
			     void (*ready)(struct watch *watch, uint32_t epoll_events));
/* Harmless on one that is not watched. */
void stop_watching(const struct transport *transport, struct watch *watch);
/* True when @fd became readable before @deadline. The groups are suspended meanwhile. */
bool await_readable(const struct transport *transport, int fd, uint64_t deadline);

#endif
