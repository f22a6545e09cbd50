/* What every file of a provider uses: the DAT types, return values and a few macros. */
#ifndef REDAPL_OS_BASE_H
#define REDAPL_OS_BASE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include "dat/common/shortage.h"
#include "dat/common/status.h"

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ARRAY_SIZE(array)   (sizeof(array) / sizeof((array)[0]))

/* For what is written under one lock and read under another, or under none. */
#define load_acquire(place)	    __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* In the default model, the first use allocates, and aborts if it cannot. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum {
	CACHE_LINE = 64
};

/* Shares no line with other blocks, or two threads' polls could contend for one. */
static inline void *alloc_cache_lines(size_t size)
{
	return aligned_alloc(CACHE_LINE, (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE);
}

/* Post and poll are compiled as one piece each, transport included, less what is marked rare. */
#define HOT_PATH    __attribute__((flatten))
#define OUT_OF_LINE __attribute__((noinline))
#define RARE	    __attribute__((cold, noinline))

static inline DAT_RETURN system_failure(int error, DAT_RETURN_SUBTYPE resource, const char *action)
{
	log_system_failure(error, resource, action);
	return failure(DAT_INSUFFICIENT_RESOURCES, resource);
}

#endif
