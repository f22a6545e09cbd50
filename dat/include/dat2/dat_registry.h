/* For providers: how a library joins the registry. */
#ifndef REDAPL_DAT2_DAT_REGISTRY_H
#define REDAPL_DAT2_DAT_REGISTRY_H

#include <dat2/udat_redirection.h>

DAT_BEGIN_DECLS

/*
 * A provider exports these two functions. The registry calls the first when an adapter of its name
 * is first opened, with the parameter from dat.conf, and it answers by adding its table. redapl
 * never unloads a provider, and so never calls the second.
 */
#define DAT_PROVIDER_INIT_FUNC_NAME dat_provider_init
#define DAT_PROVIDER_FINI_FUNC_NAME dat_provider_fini
#define DAT_PROVIDER_INIT_FUNC_STR  "dat_provider_init"
#define DAT_PROVIDER_FINI_FUNC_STR  "dat_provider_fini"
typedef void (*DAT_PROVIDER_INIT_FUNC)(const DAT_PROVIDER_INFO *info, const char *parameter);
typedef void (*DAT_PROVIDER_FINI_FUNC)(const DAT_PROVIDER_INFO *info);

/* The table is not copied, and may serve many names. A name with an open IA cannot be removed. */
DAT_RETURN dat_registry_add_provider(const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info);
DAT_RETURN dat_registry_remove_provider(const DAT_PROVIDER *provider,
					const DAT_PROVIDER_INFO *info);

#if DAT_VERSION_MAJOR >= 2
typedef enum dat_ha_relationship {
	DAT_HA_FALSE,
	DAT_HA_TRUE,
	DAT_HA_UNKNOWN,	    /* a provider could not say */
	DAT_HA_CONFLICTING, /* the two providers disagree */
	DAT_HA_EXTENSION_BASE
} DAT_HA_RELATIONSHIP;

/* Whether two adapters share paths for high availability. It opens each of them briefly. */
DAT_RETURN dat_registry_providers_related(DAT_NAME_PTR first, DAT_NAME_PTR second,
					  DAT_HA_RELATIONSHIP *relationship);
#endif

DAT_END_DECLS

#endif
