/* The active side of a connection. */
#ifndef REDAPL_VERBS_CMA_CONNECT_H
#define REDAPL_VERBS_CMA_CONNECT_H

#include "providers/verbs/cma/conn.h"

DAT_RETURN attempt_prepare(struct transport_qp *qp);
/* Harmless if there is none. */
void attempt_drop(struct transport_qp *qp);

#endif
