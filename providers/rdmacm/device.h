/* The RDMA device behind one local address. */
#ifndef REDAPL_RDMACM_DEVICE_H
#define REDAPL_RDMACM_DEVICE_H

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include "dapl/list.h"
#include "dapl/transport.h"

enum {
	LINK_BUCKETS = 1024
};

/*
 * A worker may be stuck in a call long after the core has closed the device. So this, and each
 * object that such a call may hold, counts its references and goes with the last.
 */
struct transport {
	unsigned references;
	struct device *device; /* NULL once closed */
	struct loop *loop;
	struct lock *lock;
	union address address;

	struct rdma_event_channel *channel;
	struct watch channel_watch;
	struct cm *anchor; /* bound to the address: finds the device, and hears of its loss */
	struct list lingering;

	/* Not librdmacm's context, whose asynchronous events every user in the process shares. */
	struct ibv_context *verbs;
	struct ibv_cq *cover; /* never used: see cover_bad_offset() */
	struct watch async_watch;
	struct ibv_device_attr limits;
	struct ibv_port_attr port;
	uint8_t port_number;
	uint16_t pkey_index;
	bool iwarp, windows, atomics;
	bool gives_last_wqe; /* it has done so */
	bool missed_last_wqe;
	bool lost;

	struct list cqs;
	struct timer sweep;
	unsigned link_count;
	struct transport_link *links[LINK_BUCKETS]; /* by QP number */

	struct list jobs;
	unsigned workers;
};

static inline struct transport *transport_get(struct transport *transport)
{
	transport->references++;
	return transport;
}

void transport_put(struct transport *transport);
DAT_RETURN set_nonblocking(int fd);
/* True when @fd became readable before @deadline. The lock stays held. */
bool await_readable(int fd, uint64_t deadline);

/* limits.c */
void describe_device(const struct transport *transport, struct transport_info *info);
uint32_t mtu_bytes(enum ibv_mtu mtu);
enum ibv_mtu capped_mtu(enum ibv_mtu mtu);

/* async.c */
void handle_async_events(struct transport *transport);
void report_device_lost(struct transport *transport);

/* worker.c */
struct job {
	struct list siblings;
	void (*run)(struct job *job);  /* without the lock */
	void (*done)(struct job *job); /* with it */
};

void job_submit(struct transport *transport, struct job *job);

/* memory.c */
struct transport_pd {
	unsigned references;
	struct transport *transport;
	struct ibv_pd *verbs;
};

struct transport_mr {
	struct transport *transport;
	struct ibv_mr *verbs;
};

/* A window is the verbs object itself. */
static inline struct ibv_mw *verbs_mw(struct transport_mw *mw)
{
	return (struct ibv_mw *)mw;
}

unsigned remote_access(const struct transport *transport, unsigned rights);

#endif
