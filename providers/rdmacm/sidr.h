/* SIDR requests: a hello that is too long for its connection request, or a datagram lookup. */
#ifndef REDAPL_RDMACM_SIDR_H
#define REDAPL_RDMACM_SIDR_H

#include "providers/rdmacm/listen.h"

/* On a resolved id of RDMA_PS_UDP. With a @place it is a lookup. An errno, or 0. */
int sidr_send(struct cm *cm, const struct private_data *data, const struct datagram_place *place);

void sidr_request_arrived(struct cm *cm, const struct cm_event *event);
/* Gives up the hello that @token stands for, if it came from the same host as @requester. */
bool sidr_redeem(struct transport_listener *listener, const struct token *token,
		 const struct cm *requester, struct private_data *data);
void sidr_forget_hellos(struct transport_listener *listener, uint64_t expired_by);

#endif
