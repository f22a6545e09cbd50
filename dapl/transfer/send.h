/* Posting to an endpoint's send queue. */
#ifndef REDAPL_TRANSFER_SEND_H
#define REDAPL_TRANSFER_SEND_H

#include "dapl/memory/rmr.h"
#include "dapl/transfer/ep.h"

/* Whether the endpoint's state, service and queue allow a request now. */
DAT_RETURN check_send_allowed(struct ep *ep, enum opcode opcode, DAT_COMPLETION_FLAGS flags,
			      DAT_RETURN if_bad_flags);
/* For the extensions. @remote is the call's fifth argument, and NULL for a send. */
DAT_RETURN post_transfer(struct ep *ep, struct send_wr *request, const DAT_RMR_TRIPLET *remote,
			 DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);
/* Both follow check_send_allowed(). */
DAT_RETURN post_bind(struct ep *ep, struct rmr *rmr, struct send_wr *request, DAT_RMR_COOKIE cookie,
		     DAT_COMPLETION_FLAGS flags);
/* Invalidates the window first. It does both or neither. */
DAT_RETURN post_rebind(struct ep *ep, struct rmr *rmr, struct send_wr *request,
		       DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags);

/* A drain WR is an empty write of ours. Its CQE shows that the peer is alive, and that all earlier
 * requests succeeded.
 */
void post_drain_wr(struct ep *ep);
void post_drain_wr_if_unsignalled(struct ep *ep);

#endif
