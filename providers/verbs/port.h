/* A port's LID and partition table, which a subnet manager may change at any time. */
#ifndef REDAPL_VERBS_PORT_H
#define REDAPL_VERBS_PORT_H

#include "providers/verbs/context.h"

enum {
	FULL_MEMBER = 0x8000 /* in a P_Key */
};

/* Fills in transport->port, and the index of transport->pkey. */
DAT_RETURN port_read(struct transport *transport);

#endif
