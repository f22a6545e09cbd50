/* Service points of all three kinds, and the connection requests that reach them. */
#ifndef REDAPL_CONNECTION_SP_H
#define REDAPL_CONNECTION_SP_H

#include "dapl/event/evd.h"

struct sp {
	struct object object;
	struct evd *evd;
	struct transport_listener *listener;
	DAT_CONN_QUAL qualifier;
	bool makes_endpoints;
	struct ep *reserved_ep; /* of an RSP; pinned */
	bool spent;		/* an RSP that has had its request */
	DAT_COMM comm;		/* of a CSP */
	union address address;
};

static inline struct sp_record *sp_record(const struct sp *sp)
{
	return record_of(sp);
}

struct sp *sp_find(struct ia *ia, DAT_CONN_QUAL qualifier);
void sp_destroy(struct object *object);

#endif
