/* Connection requests. */
#ifndef REDAPL_CONNECTION_CR_H
#define REDAPL_CONNECTION_CR_H

#include "dapl/object/object.h"

/* Refuses it. */
void cr_destroy(struct object *object);

#endif
