/* The two functions that a provider exports, and the names that they register. */
#include "dapl/adapter.h"

#include <stdlib.h>
#include <string.h>

#include "dapl/object.h"

#define EXPORTED __attribute__((visibility("default")))

/* Entries are added at the head and never changed, so readers need no lock. */
struct adapter {
	struct adapter *next;
	char name[DAT_NAME_MAX_LENGTH];
	char parameter[];
};

static struct adapter *_Atomic adapters;

EXPORTED void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameter);
EXPORTED void dat_provider_fini(const DAT_PROVIDER_INFO *info);

void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameter)
{
	size_t size = strlen(parameter) + 1;
	struct adapter *adapter = malloc(sizeof(*adapter) + size);

	/* The registry reports the failure. It lets nobody open the name until we return. */
	if (!adapter || dat_registry_add_provider(&provider_table, info)) {
		free(adapter);
		return;
	}
	memcpy(adapter->name, info->ia_name, sizeof(adapter->name));
	memcpy(adapter->parameter, parameter, size);
	adapter->next = atomic_load(&adapters);
	while (!atomic_compare_exchange_weak(&adapters, &adapter->next, adapter))
		;
}

void dat_provider_fini(const DAT_PROVIDER_INFO *info)
{
	dat_registry_remove_provider(&provider_table, info);
}

DAT_RETURN adapter_address(const char *name, union address *address)
{
	const struct adapter *adapter = atomic_load(&adapters);
	DAT_RETURN ret;
	int cancel_state;

	while (adapter && strcmp(adapter->name, name) != 0)
		adapter = adapter->next;
	if (!adapter)
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	ret = netif_resolve(name, adapter->parameter, transport_identity.interfaces, address);
	pthread_setcancelstate(cancel_state, NULL);
	return ret;
}
