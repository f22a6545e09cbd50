/* Composes the DAT_RETURN of a failure. */
#ifndef REDAPL_COMMON_STATUS_H
#define REDAPL_COMMON_STATUS_H

#include <dat2/udat.h>

#define DAT_FAILURE(type, subtype) (DAT_CLASS_ERROR | (DAT_RETURN)(type) | (DAT_RETURN)(subtype))

#endif
