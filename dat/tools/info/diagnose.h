/* Opens an adapter, or finds out why it cannot be used. */
#ifndef REDAPL_INFO_DIAGNOSE_H
#define REDAPL_INFO_DIAGNOSE_H

#include "dat/tools/info/advice.h"

#define STATUS_NO_DEVICE "no-device"

struct diagnosis {
	const char *status; /* "ok", or one word for the fault, which scripts can rely on */
	char cause[PATH_MAX + 512];
	const char *remedy;	      /* NULL if the adapter is usable */
	const struct conf_line *line; /* what defines the adapter, or NULL */
	struct builtin builtin;
	DAT_IA_HANDLE ia;	      /* if it opened; the caller closes it */
	const struct sight *open_mpi; /* if it is usable */
};

void diagnose(const struct catalog *catalog, const char *name, struct diagnosis *diagnosis);

#endif
