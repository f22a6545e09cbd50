/* The unreliable-datagram extension: one endpoint, many peers, each found by a lookup. */
#ifndef REDAPL_CONNECTION_DATAGRAM_H
#define REDAPL_CONNECTION_DATAGRAM_H

#include "dapl/transfer/ep.h"

DAT_RETURN datagram_connect(struct ep *ep, const union address *peer, DAT_CONN_QUAL qualifier,
			    uint64_t timeout, const struct private_data *data);
/* Uses up @request only on success. */
DAT_RETURN datagram_accept(struct ep *ep, struct transport_conn_req *request,
			   const struct conn_req_info *info, uint64_t timeout,
			   const struct private_data *data);

#endif
