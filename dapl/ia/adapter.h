/* The adapter names that the registry has given this provider, with their dat.conf parameters. */
#ifndef REDAPL_IA_ADAPTER_H
#define REDAPL_IA_ADAPTER_H

#include "dapl/object/api.h"

struct adapter {
	struct adapter *next;
	const DAT_PROVIDER *provider;
	char name[DAT_NAME_MAX_LENGTH];
	const char *ofa_provider; /* that its line names: "CMA", "SCM", "UCM" or "MCM" */
	char parameter[];
};

void adapter_add(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info,
		 const char *parameter);
/* NULL if there is none. */
const struct adapter *adapter_find(const char *name);

#endif
