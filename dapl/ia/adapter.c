/* The list of adapter names. */
#include "dapl/ia/adapter.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/provider_name.h"

/* Entries are added at the head and never changed, so readers need no lock. */
static struct adapter *_Atomic adapters;

void adapter_add(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info, const char *parameter)
{
	size_t size = strlen(parameter) + 1;
	struct adapter *adapter = malloc(sizeof(*adapter) + size);
	char *rest;

	/* The registry reports the failure. It lets nobody open the name until we return. */
	if (!adapter || dat_registry_add_provider(provider, info)) {
		free(adapter);
		return;
	}
	adapter->provider = provider;
	memcpy(adapter->name, info->ia_name, sizeof(adapter->name));
	memcpy(adapter->parameter, parameter, size);
	rest = adapter->parameter;
	strsep(&rest, STANDS_IN_FOR);
	adapter->ofa_provider = rest ? rest : "CMA";
	adapter->next = atomic_load(&adapters);
	while (!atomic_compare_exchange_weak(&adapters, &adapter->next, adapter))
		;
}

const struct adapter *adapter_find(const char *name)
{
	const struct adapter *adapter = atomic_load(&adapters);

	while (adapter && strcmp(adapter->name, name) != 0)
		adapter = adapter->next;
	return adapter;
}
