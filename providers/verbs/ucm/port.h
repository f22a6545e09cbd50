/* An open ucm adapter. */
#ifndef REDAPL_VERBS_UCM_PORT_H
#define REDAPL_VERBS_UCM_PORT_H

#include "dapl/os/exit.h"
#include "providers/verbs/dcm/conn.h"
#include "providers/verbs/ucm/channel.h"
#include "providers/verbs/ucm/exchange.h"

struct ucm_port {
	struct dcm_port dcm;
	struct channel channel;
	struct ucm_node node;
	struct table
		listeners; /* by the low 16 bits of the qualifier, which are all that OFA sends */
	uint16_t last_qualifier; /* that was chosen for a consumer */
	struct exit_hook exit_hook;
};

static inline struct ucm_port *ucm_of(const struct transport *transport)
{
	return container_of(dcm_of(transport), struct ucm_port, dcm);
}

static inline struct ucm_port *ucm_of_node(const struct ucm_node *node)
{
	return container_of(node, struct ucm_port, node);
}

#endif
