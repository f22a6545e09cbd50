/* Joins the protocol to the core's endpoints, the channel and the progress thread. */
#ifndef REDAPL_VERBS_UCM_CONN_H
#define REDAPL_VERBS_UCM_CONN_H

#include "providers/verbs/ucm/port.h"

extern const struct dcm_calls ucm_conn_calls;
extern const struct ucm_calls ucm_node_calls;

#endif
