/* Asking for a connection. */
#ifndef REDAPL_CONNECTION_CONNECT_H
#define REDAPL_CONNECTION_CONNECT_H

#include "dapl/object/object.h"

DAT_RETURN take_private_data(const struct object *object, struct private_data *data, DAT_COUNT size,
			     const void *bytes, DAT_RETURN_SUBTYPE size_argument);

#endif
