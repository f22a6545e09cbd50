/* Which exchange a message belongs to. */
#ifndef REDAPL_VERBS_UCM_MATCH_H
#define REDAPL_VERBS_UCM_MATCH_H

#include "providers/verbs/ucm/exchange.h"

void match_add(struct exchange *exchange);
/* The exchange with that peer whose requester has @port, or NULL. */
struct exchange *match_port(struct ucm_node *node, bool active, uint16_t lid, uint32_t cm_qp,
			    uint16_t port);
/* For a request from @exchange's port: false if it is a new one. Ask once for each message. */
bool match_repeat(struct exchange *exchange, const struct dcm_message *request);
/* For any other message. NULL if it is a stray. */
struct exchange *match_answer(struct ucm_node *node, const struct dcm_message *message);

#endif
