/* SIDR requests: a hello that is too long for its connection request, or a datagram lookup. */
#ifndef REDAPL_VERBS_CMA_SIDR_H
#define REDAPL_VERBS_CMA_SIDR_H

#include "providers/verbs/cma/request.h"

/* On a resolved id of RDMA_PS_UDP. With a @sender_qp it is a lookup. An errno, or 0. */
int sidr_send(struct cm_id *cm, DAT_CONN_QUAL qualifier, const struct private_data *data,
	      const struct ud_address *sender_qp);

void sidr_request_arrived(struct cm_id *cm, const struct id_event *event);
/* Gives up the hello that @token stands for, if it came from the same host as @info. */
bool sidr_redeem(struct port_listener *listener, const struct token *token,
		 struct port_request *info);
void sidr_forget_hellos(struct port_listener *listener, uint64_t expired_by);

#endif
