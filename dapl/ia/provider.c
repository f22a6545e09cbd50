/* What a provider exports: the registration of its table, which serves every adapter name. */
#include "dapl/ia/adapter.h"

#define EXPORTED	  __attribute__((visibility("default")))
#define TABLE_ENTRY(name) .name##_func = (name),

static const DAT_PROVIDER table = { .device_name = "redapl",
				    .lmr_sync_rdma_write_func = lmr_sync_rdma_read,
				    DAT_CALLS(TABLE_ENTRY) };

EXPORTED void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameter);
EXPORTED void dat_provider_fini(const DAT_PROVIDER_INFO *info);

void dat_provider_init(const DAT_PROVIDER_INFO *info, const char *parameter)
{
	adapter_add(&table, info, parameter);
}

void dat_provider_fini(const DAT_PROVIDER_INFO *info)
{
	dat_registry_remove_provider(&table, info);
}
