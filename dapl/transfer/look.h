/* Bringing an endpoint's record up to date with all that the data path does not keep there. */
#ifndef REDAPL_TRANSFER_LOOK_H
#define REDAPL_TRANSFER_LOOK_H

#include "dapl/transfer/ep.h"

/* Needs the control lock, and its group. */
void ep_look(struct ep *ep);

#endif
