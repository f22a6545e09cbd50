/* Opens an adapter, or finds out why it cannot be used. */
#ifndef REDAPL_INFO_DIAGNOSE_H
#define REDAPL_INFO_DIAGNOSE_H

#include "dat/registry/catalog.h"

enum verdict {
	VERDICT_OK,
	VERDICT_NO_FILE,
	VERDICT_NO_ENTRY,
	VERDICT_NO_LIBRARY,
	VERDICT_BAD_PARAMETER,
	VERDICT_NO_DEVICE,
	VERDICT_PORT_DOWN,
	VERDICT_NO_ADDRESS,
	VERDICT_NOT_RDMA,
	VERDICT_LOW_MEMLOCK,
	VERDICT_OPEN_FAILED,
};

struct diagnosis {
	enum verdict verdict;
	char cause[PATH_MAX + 512];
	const char *remedy;
	const struct conf_line *line; /* what defines the adapter, or NULL */
	struct builtin builtin;
	DAT_IA_HANDLE ia; /* if it opened; the caller closes it */
};

void diagnose(const struct catalog *catalog, const char *name, struct diagnosis *diagnosis);

/* One word, which scripts can rely on. */
const char *verdict_name(enum verdict verdict);

#endif
