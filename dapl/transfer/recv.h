/* The receives that were posted before a connection. */
#ifndef REDAPL_TRANSFER_RECV_H
#define REDAPL_TRANSFER_RECV_H

#include "dapl/transfer/ep.h"

DAT_RETURN post_early_receives(struct ep *ep);
void forget_early_receives(struct ep *ep);

#endif
