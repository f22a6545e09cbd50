/* The passive side, from a whole request to the RTU. */
#ifndef REDAPL_VERBS_SCM_ACCEPT_H
#define REDAPL_VERBS_SCM_ACCEPT_H

#include "providers/verbs/scm/socket_conn.h"

struct socket_request {
	struct transport_conn_req base;
	struct transport *transport;
	int fd;
};

/* See struct dcm_calls. */
void scm_accept(struct conn *base, struct transport_conn_req *request, struct dcm_message *reply);

#endif
