/* Creating and destroying endpoints. */
#ifndef REDAPL_CONNECTION_EP_H
#define REDAPL_CONNECTION_EP_H

#include "dapl/transfer/ep.h"

/* With default attributes, and no PZ or EVDs. */
struct ep *ep_new(struct ia *ia);
void ep_destroy(struct object *object);

#endif
