/*
 * Moving a new connection from TCP to shared memory. The request offers the name of a Unix socket,
 * and a nonce. The acceptor connects to that, and sends the nonce and the memory before its reply.
 * The requester then either joins and resets TCP, or sends its first frame there. So whoever
 * decides last has nothing left that can fail, and any failure leaves plain TCP.
 */
#ifndef REDAPL_TCP_CM_RENDEZVOUS_H
#define REDAPL_TCP_CM_RENDEZVOUS_H

#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/wire/mpa.h"

/* The memory and the Unix socket, until the QP takes them. */
struct meeting {
	struct local *local; /* or NULL, with no socket */
	int socket;
};

/* The requester's. Zeroed, it is no offer. */
struct offer {
	struct shm_offer terms;
	struct list node;
	struct meeting meeting;
};

/* Leaves it zeroed unless @peer is on this host. */
void offer_make(struct transport *transport, const union address *peer, struct offer *offer);
/* Follows the reply. */
void offer_join(struct transport_qp *qp, struct offer *offer);
void offer_withdraw(struct offer *offer);

/* The acceptor's, before its reply. False if the connection stays on TCP. */
bool meeting_call(const struct transport *transport, const union address *peer,
		  const struct shm_offer *terms, struct meeting *meeting);
bool meeting_is_joined(const struct meeting *meeting);
/* Closes the QP's TCP socket, which nothing may be watching. */
void meeting_hand_over(struct meeting *meeting, struct transport_qp *qp);
void meeting_end(struct meeting *meeting);

void local_free(struct local *local);
void rendezvous_close(struct transport *transport);

#endif
