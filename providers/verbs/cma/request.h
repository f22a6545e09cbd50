/* Listeners, and the requests that they take. */
#ifndef REDAPL_VERBS_CMA_REQUEST_H
#define REDAPL_VERBS_CMA_REQUEST_H

#include "providers/common/listen.h"
#include "providers/verbs/cma/framing.h"
#include "providers/verbs/cma/id.h"

struct port_listener {
	struct transport_listener *owner;
	struct cm_id *cm;
	struct cm_id *sidr; /* on the same port number; NULL if that was taken, and on iWARP */
	struct list hellos; /* that came ahead of their requests, oldest first */
	int hello_count;
};

struct transport_conn_req {
	struct cm_id *cm;
	uint8_t reads_in, reads_out; /* the most that the peer would have us serve, and issue */
	struct ud_address sender_qp;
};

/* Where the request in @event comes from, and where it has arrived. */
struct port_request request_origin(const struct port_listener *listener,
				   const struct id_event *event);
/* Offers the request in @event to the core, or refuses it. */
void listener_offer(struct port_listener *listener, const struct id_event *event,
		    const struct port_request *info, const struct ud_address *sender_qp);
/* Rejects with @size bytes of @wire, and releases @cm. */
void reject_id(struct cm_id *cm, const uint8_t *wire, size_t size);
union address peer_of(const struct cm_id *cm);

#endif
