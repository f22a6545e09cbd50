/* Ending the program with a message that names the cause. */
#ifndef PERF_FAIL_H
#define PERF_FAIL_H

#include <dat2/udat.h>

#define EXIT_USAGE 2

/* What messages begin with; the two ends may share a terminal. */
extern const char *program_name;

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_dat(DAT_RETURN status, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

static inline void must(DAT_RETURN status, const char *action)
{
	if (status != DAT_SUCCESS)
		fail_dat(status, "cannot %s", action);
}

#endif
