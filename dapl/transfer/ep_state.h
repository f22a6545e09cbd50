/* Recording what happens to an endpoint. */
#ifndef REDAPL_TRANSFER_EP_STATE_H
#define REDAPL_TRANSFER_EP_STATE_H

#include "dapl/transfer/ep.h"

/* After any change of state, QP or limits: works out what the fast paths may skip. */
void ep_refresh(struct ep *ep);
void ep_enter_state(struct ep *ep, DAT_EP_STATE state);
DAT_RETURN ep_state_error(const struct ep *ep);
/* For events that neither start nor end a QP. */
DAT_RETURN connection_advance(struct ep *ep, enum cm_event cm_event);

void connection_wake_at(struct ep *ep, uint64_t deadline);
/* Only the first counts. */
void connection_record_end(struct ep *ep, enum cm_event end, const char *why);

/* Polls its CQs until they are empty. */
void connection_drain_cqs(struct ep *ep);
void connection_note_request_done(struct ep *ep);
void connection_note_flush(struct ep *ep);

#endif
