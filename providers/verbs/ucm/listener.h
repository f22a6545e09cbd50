/* Service points, and the requests that they take. */
#ifndef REDAPL_VERBS_UCM_LISTENER_H
#define REDAPL_VERBS_UCM_LISTENER_H

#include "providers/verbs/ucm/port.h"

struct ucm_request {
	struct transport_conn_req base;
	struct exchange *exchange;
};

/* See struct ucm_calls. */
void *ucm_requested(struct exchange *exchange, const struct dcm_message *message);

#endif
