/* The DAT_RETURN of a failure, and the first check of a handle. */
#ifndef REDAPL_COMMON_STATUS_H
#define REDAPL_COMMON_STATUS_H

#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>

#define failure(type, subtype) (DAT_CLASS_ERROR | (DAT_RETURN)(type) | (DAT_RETURN)(subtype))

#define bad_handle(kind) failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_##kind)
/* Where DAT has no subtype, as for an EVD or for a handle of any kind. */
#define bad_first_handle()     failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1)
#define bad_argument(position) failure(DAT_INVALID_PARAMETER, DAT_INVALID_ARG##position)
#define bad_state(state)       failure(DAT_INVALID_STATE, DAT_INVALID_STATE_##state)
#define out_of(resource)       failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_##resource)
#define not_supported()	       failure(DAT_MODEL_NOT_SUPPORTED, DAT_NO_SUBTYPE)
#define not_implemented()      failure(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE)

/* NULL, small integers and -1 are common mistakes, and no object lies so near address zero. */
static inline bool is_near_null(DAT_HANDLE handle)
{
	const intptr_t margin = 65536;

	/* A 64-bit process has no negative addresses, which saves an instruction. */
	return (intptr_t)handle < margin && (sizeof(handle) == 8 || (intptr_t)handle >= -margin);
}

#endif
