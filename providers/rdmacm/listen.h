/* Listeners, and the requests that they take. */
#ifndef REDAPL_RDMACM_LISTEN_H
#define REDAPL_RDMACM_LISTEN_H

#include "providers/rdmacm/cm.h"
#include "providers/rdmacm/framing.h"

struct transport_listener {
	struct sp *sp;
	struct cm *cm;
	struct cm *sidr;    /* on the same port number; NULL if that was taken, and on iWARP */
	struct list hellos; /* that came ahead of their requests, oldest first */
	int hello_count;
};

struct transport_request {
	struct cm *cm;
	uint8_t reads_in, reads_out; /* the most that the peer would have us serve, and issue */
	struct datagram_place place;
};

/* Offers the request in @event to the core, or refuses it. */
void listener_offer(struct transport_listener *listener, const struct cm_event *event,
		    const struct private_data *data, const struct datagram_place *place);
/* Rejects with @size bytes of @wire, and releases @cm. */
void refuse(struct cm *cm, const uint8_t *wire, size_t size);
union address peer_of(const struct cm *cm);

#endif
