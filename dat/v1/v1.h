/*
 * How libdat.so.1 reaches DAT 2.0, whose calls have the same names.
 *
 * These files are compiled with the 2.0 headers. Here v1_X is exported as dat_X@@DAT_1.2, and v2_X
 * is libdat2's dat_X@DAT_2.0. Handles are the same in both. The imports are looked up as the
 * library loads: given .symver, GNU ld binds each to the export of the same name.
 */
#ifndef REDAPL_V1_H
#define REDAPL_V1_H

#include <dat2/dat_registry.h>
#include <dlfcn.h>

#include "dat/common/status.h"

#define IMPORT(call) IMPORT_AS(v2_##call, "dat_" #call, __typeof__(dat_##call))
#define IMPORT_AS(pointer, symbol, type)                                                           \
	static __typeof__(type) *(pointer);                                                        \
	static __attribute__((constructor)) void find_##pointer(void)                              \
	{                                                                                          \
		(pointer) = (__typeof__(pointer))dlvsym(RTLD_DEFAULT, symbol, "DAT_2.0");          \
	}                                                                                          \
	struct semicolon

/* Imports the 2.0 call, and begins the definition of the 1.2 one. */
#define EXPORT(call, ...)                                                                          \
	IMPORT(call);                                                                              \
	EXPORT_AS(v1_##call, "dat_" #call, __VA_ARGS__)
#define EXPORT_AS(function, symbol, ...)                                                           \
	__attribute__((visibility("default"))) DAT_RETURN function(__VA_ARGS__) __asm__(symbol);   \
	DAT_RETURN function(__VA_ARGS__)

DAT_RETURN v1_failure(DAT_RETURN status);

/* A 2.0 return value as 1.2 numbers it. Success and the bare values are the same in both. */
static inline DAT_RETURN v1_status(DAT_RETURN status)
{
	return __builtin_expect(status & DAT_CLASS_ERROR, 0) ? v1_failure(status) : status;
}

/* The same, for a call to which 2.0 added an argument at each of two places (0 for none). */
DAT_RETURN v1_status_without(DAT_RETURN status, unsigned int first, unsigned int second);

static inline DAT_SEG_LENGTH saturate(DAT_VLEN length)
{
	return length > UINT32_MAX ? UINT32_MAX : (DAT_SEG_LENGTH)length;
}

#endif
