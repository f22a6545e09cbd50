/*
 * Notices a peer that has gone silent while it owes us something. TCP_USER_TIMEOUT would not do: it
 * also ends a connection whose peer is alive and merely has no receive.
 */
#ifndef REDAPL_TCP_WATCHDOG_H
#define REDAPL_TCP_WATCHDOG_H

#include "dapl/list.h"
#include "dapl/transport.h"

struct vigil {
	struct list node; /* on the transport's watched list */
	uint64_t bytes;	  /* that TCP had moved, at the last look */
	uint64_t bytes_but_nudges;
	uint32_t responses;
	uint32_t silent_rounds;
};

void watchdog_init(struct transport *transport);
/* The link has sent or is holding something. It is watched until it is idle again. */
void watchdog_watch(struct transport_link *link);

#endif
