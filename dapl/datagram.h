/* The unreliable-datagram extension: one endpoint, many peers, each found by a lookup. */
#ifndef REDAPL_DATAGRAM_H
#define REDAPL_DATAGRAM_H

#include "dapl/ep.h"

DAT_RETURN datagram_connect(struct ep *ep, const union address *peer, uint64_t timeout,
			    const struct private_data *data);
/* Uses up @request only on success. */
DAT_RETURN datagram_accept(struct ep *ep, struct transport_request *request,
			   const struct private_data *request_data,
			   const struct private_data *data);

/* As the link closes, and as the endpoint is freed. Harmless on any endpoint. */
void datagram_close(struct ep *ep);
void datagram_free_peers(struct ep *ep);

/* A peer's address handle and the record of its lookup may be given up in either order. */
DAT_RETURN datagram_free_address(struct ep *ep, const DAT_IB_ADDR_HANDLE *address);
DAT_RETURN datagram_free_record(struct ep *ep, const void *record);

#endif
