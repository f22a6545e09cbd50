/* A cm_id with a handler for its events, and a lifetime apart from its owner's. */
#ifndef REDAPL_VERBS_CMA_ID_H
#define REDAPL_VERBS_CMA_ID_H

#include <rdma/rdma_cma.h>

#include "providers/verbs/worker.h"

struct cma_device {
	struct transport transport;
	union address address;
	unsigned failovers; /* before it was opened */
	struct rdma_event_channel *channel;
	struct watch channel_watch;
	struct cm_id *bound_id; /* finds the device, and hears of its loss */
	struct list lingering;
};

static inline struct cma_device *cma_of(const struct transport *transport)
{
	return container_of(transport, struct cma_device, transport);
}

/* A copy, so that the event is acknowledged before its handler runs and perhaps destroys the id. */
struct id_event {
	enum rdma_cm_event_type type;
	int status;
	struct cm_id *requester; /* of a CONNECT_REQUEST: the handler's to keep or release */
	struct rdma_conn_param conn;
	struct rdma_ud_param ud;
	uint8_t data[UINT8_MAX];
	size_t size;
};

typedef void cm_handler(struct cm_id *cm, const struct id_event *event);

struct cm_id {
	struct transport *transport;
	struct rdma_cm_id *id;
	cm_handler *handle; /* NULL while nobody cares */
	void *owner;

	/* While it resolves. False if the event is none of resolution's business. */
	bool (*resolving)(struct cm_id *cm, const struct id_event *event);
	union address peer;
	int tries_left;

	struct job job;
	int job_error;
	bool address_resolved;
	bool pausing; /* before the next try */
	bool busy, released;
	void (*afterwards)(void *owner); /* once the id is destroyed */

	struct list siblings; /* while it lingers */
	struct timer timer;   /* of the pause, or of lingering */
};

DAT_RETURN cm_create(struct transport *transport, enum rdma_port_space space, cm_handler *handle,
		     void *owner, struct cm_id **result);
void cm_handle_event(struct transport *transport);

/* After any of these four, the handler is not called again. */
void cm_release(struct cm_id *cm);
/* Releases one that is disconnecting, once the peer has answered. */
void cm_linger(struct cm_id *cm);
void cm_disconnect(struct cm_id *cm);
void cm_release_on_worker(struct cm_id *cm, void (*afterwards)(void *argument), void *argument);
void cm_end_lingering(struct transport *transport);

/* resolve.c. The handler gets ROUTE_RESOLVED, ADDR_ERROR or ROUTE_ERROR, perhaps at once. */
void cm_resolve(struct cm_id *cm, const union address *peer);

/* status.c: what an event that is not the hoped-for one means. */
struct cm_result {
	enum cm_status end;
	const char *why;
	struct private_data data;
};

struct cm_result cm_result_of(const struct cm_id *cm, const struct id_event *event);

#endif
