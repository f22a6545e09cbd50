/* A cm_id with a handler for its events, and a lifetime apart from its owner's. */
#ifndef REDAPL_RDMACM_CM_H
#define REDAPL_RDMACM_CM_H

#include "providers/rdmacm/device.h"

/* A copy, so that the event is acknowledged before its handler runs and perhaps destroys the id. */
struct cm_event {
	enum rdma_cm_event_type type;
	int status;
	struct cm *requester; /* of a CONNECT_REQUEST: the handler's to keep or release */
	struct rdma_conn_param conn;
	struct rdma_ud_param ud;
	uint8_t data[UINT8_MAX];
	size_t size;
};

typedef void cm_handler(struct cm *cm, const struct cm_event *event);

struct cm {
	struct transport *transport;
	struct rdma_cm_id *id;
	cm_handler *handle; /* NULL while nobody cares */
	void *owner;

	union address peer;
	bool resolving, address_resolved;
	int64_t tries_left;

	struct job job;
	int job_error;
	bool busy, released;
	void (*afterwards)(void *argument);

	struct list siblings; /* while it lingers */
	struct timer linger_timer;
};

DAT_RETURN cm_create(struct transport *transport, enum rdma_port_space space, cm_handler *handle,
		     void *owner, struct cm **result);
void cm_handle_events(struct transport *transport);

/* After any of these three, the handler is not called again. */
void cm_release(struct cm *cm);
void cm_disconnect(struct cm *cm);
void cm_release_on_worker(struct cm *cm, void (*afterwards)(void *argument), void *argument);
void cm_end_lingering(struct transport *transport);

/* resolve.c. The handler gets ROUTE_RESOLVED, ADDR_ERROR or ROUTE_ERROR, perhaps at once. */
void cm_resolve(struct cm *cm, const union address *peer);
/* False if the event is not resolution's own business. */
bool cm_continue_resolving(struct cm *cm, const struct cm_event *event);

/* verdict.c: what an event that is not the hoped-for one means. */
struct verdict {
	enum link_end end;
	const char *why;
	struct private_data data;
};

struct verdict cm_verdict(const struct cm *cm, const struct cm_event *event);

#endif
