/* The active side. */
#ifndef REDAPL_VERBS_SCM_CONNECT_H
#define REDAPL_VERBS_SCM_CONNECT_H

#include "providers/verbs/scm/socket_conn.h"

/* Never 0. */
uint16_t scm_port_of(DAT_CONN_QUAL qualifier);

/* See struct dcm_calls. */
DAT_RETURN scm_open(struct transport *transport, bool active, struct conn **result);
void scm_connect(struct conn *base, const union address *peer, struct dcm_message *request);

#endif
