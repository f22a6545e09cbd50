/* Telling a handle that cannot even be read. */
#ifndef REDAPL_COMMON_HANDLE_H
#define REDAPL_COMMON_HANDLE_H

#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL, small integers and -1 are common mistakes, and no object lies so near address zero. */
static inline bool is_near_null(DAT_HANDLE handle)
{
	const intptr_t margin = 65536;

	/* A 64-bit process has no negative addresses, which saves an instruction. */
	return (intptr_t)handle < margin && (sizeof(handle) == 8 || (intptr_t)handle >= -margin);
}

#endif
