/* What every file of a provider uses: the DAT types, return values and a few macros. */
#ifndef REDAPL_BASE_H
#define REDAPL_BASE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include "dat/common/shortage.h"
#include "dat/common/status.h"

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ARRAY_SIZE(array)   (sizeof(array) / sizeof((array)[0]))

/* Post and poll are compiled as one piece each, transport included, less what is marked rare. */
#define HOT_PATH    __attribute__((flatten))
#define OUT_OF_LINE __attribute__((noinline))
#define RARE	    __attribute__((cold, noinline))

static inline DAT_RETURN failure(DAT_RETURN_TYPE type, DAT_RETURN_SUBTYPE subtype)
{
	return DAT_FAILURE(type, subtype);
}

#define bad_handle(kind) failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_##kind)
/* Where DAT has no subtype, as for an EVD or for a handle of any kind. */
#define bad_first_handle()     failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1)
#define bad_argument(position) failure(DAT_INVALID_PARAMETER, DAT_INVALID_ARG##position)
#define bad_state(state)       failure(DAT_INVALID_STATE, DAT_INVALID_STATE_##state)
#define out_of(resource)       failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_##resource)
#define not_supported()	       failure(DAT_MODEL_NOT_SUPPORTED, DAT_NO_SUBTYPE)

static inline DAT_RETURN system_failure(int error, DAT_RETURN_SUBTYPE resource, const char *action)
{
	log_system_failure(error, resource, action);
	return failure(DAT_INSUFFICIENT_RESOURCES, resource);
}

/* The same for a port that cannot be listened on; a port in use is no news, and is not logged. */
DAT_RETURN listen_failure(int error, uint16_t port);

#endif
