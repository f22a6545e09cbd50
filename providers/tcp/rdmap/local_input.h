/* Acting on what a peer on this host has put in the shared memory. */
#ifndef REDAPL_TCP_RDMAP_LOCAL_INPUT_H
#define REDAPL_TCP_RDMAP_LOCAL_INPUT_H

#include "providers/tcp/rdmap/qp.h"

/*
 * Whether local_read() or a blocked transmitter has anything to do. Unless they are @thorough, both
 * leave the peer's count alone while a reply is likely to bring it.
 */
bool local_has_news(const struct transport_qp *qp, bool thorough);
/* Takes a bounded amount. Once the peer has closed and all is taken, the QP ends. */
void local_read(struct transport_qp *qp, bool thorough);
/* Empties the socket. False if it had neither a bell nor its end. */
bool local_take_bells(struct transport_qp *qp);

#endif
