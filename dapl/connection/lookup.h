/* The peers of a datagram endpoint, each found by a lookup. */
#ifndef REDAPL_CONNECTION_LOOKUP_H
#define REDAPL_CONNECTION_LOOKUP_H

#include "dapl/os/table.h"
#include "dapl/transfer/ep.h"

struct lookup {
	struct list siblings;
	struct ep *ep;
	union address peer;
	DAT_CONN_QUAL qualifier;
	struct transport_lookup *transport; /* while under way */
	struct timer timer;
	struct countdown countdown;
	struct event *event; /* until its one event */
	struct private_data data;
	struct ibv_ah *ah;
	/* Each until the consumer frees that part. */
	struct table_node by_address, by_record;
};

static inline const struct datagram_calls *datagram_calls_of(const struct ep *ep)
{
	return ep->object.device->info.datagrams;
}

struct lookup *lookup_new(struct ep *ep);
void lookup_free(struct lookup *lookup);

/* As the QP closes, and as the endpoint is freed. Harmless on any endpoint. */
void datagram_close(struct ep *ep);
void datagram_free_peers(struct ep *ep);

/* A peer's address handle and the record of its lookup may be given up in either order. */
DAT_RETURN datagram_free_address(struct ep *ep, const DAT_IB_ADDR_HANDLE *address);
DAT_RETURN datagram_free_record(struct ep *ep, const void *record);

#endif
