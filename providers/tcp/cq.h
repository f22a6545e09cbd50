/* A completion queue holds nothing: completions go straight to the core. */
#ifndef REDAPL_TCP_CQ_H
#define REDAPL_TCP_CQ_H

#include "providers/tcp/progress/poll_set.h"

struct transport_cq {
	struct evd *evd;
	bool notify;
};

static inline struct transport_poller *cq_poller(const struct transport_cq *cq)
{
	return core_group_of(cq->evd)->poller;
}

#endif
