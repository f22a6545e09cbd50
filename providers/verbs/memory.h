/* Protection domains, regions and windows. */
#ifndef REDAPL_VERBS_MEMORY_H
#define REDAPL_VERBS_MEMORY_H

#include "providers/verbs/context.h"

struct transport_pd {
	unsigned references;
	struct transport *transport;
	struct ibv_pd *verbs;
};

struct transport_mr {
	struct transport *transport;
	struct ibv_mr *verbs;
};

/* A window is the verbs object itself. */
static inline struct ibv_mw *verbs_mw(struct transport_mw *mw)
{
	return (struct ibv_mw *)mw;
}

unsigned remote_access(const struct transport *transport, unsigned rights);

#endif
