/* The active side of a connection, up to the peer's reply. */
#ifndef REDAPL_TCP_CM_CONNECT_H
#define REDAPL_TCP_CM_CONNECT_H

#include "dapl/transport.h"

/* Gives the QP its socket and its attempt. */
DAT_RETURN connect_prepare(struct transport_qp *qp);
/* Frees the attempt, if there is one. The socket stays open. */
void connect_finish(struct transport_qp *qp);

#endif
