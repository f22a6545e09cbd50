/* The passive side of a QP's set-up. */
#ifndef REDAPL_TCP_CM_ACCEPT_H
#define REDAPL_TCP_CM_ACCEPT_H

#include "dapl/transport.h"

/* Frees what only the set-up needs. Harmless on any QP. */
void accept_finish(struct transport_qp *qp);

#endif
