/* The provider tables that have been registered, each under an adapter's name. */
#ifndef REDAPL_PROVIDERS_H
#define REDAPL_PROVIDERS_H

#include <dat2/dat_registry.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "dat/common/status.h"

#pragma GCC visibility push(hidden)

/* Never freed or unlinked, so that calls can walk the list without a lock. */
struct registration {
	struct registration *next;
	const DAT_PROVIDER *_Atomic table; /* NULL once removed */
	DAT_PROVIDER_INFO info;
	unsigned int users; /* IAs that are open or opening */
};

extern struct registration *_Atomic registrations;

/* The table that was opened last among those with no empty slot: calls try it first. Never NULL. */
extern const DAT_PROVIDER *_Atomic fast_table;

/* The registration of @name, with a reference that prevents its removal; or NULL. */
struct registration *providers_get(const char *name);
void providers_put(struct registration *registration);

/* The same, after calling a library's @init if nothing has registered the name yet. */
struct registration *providers_initialise(DAT_PROVIDER_INIT_FUNC init,
					  const DAT_PROVIDER_INFO *info, const char *parameter);

/* An open IA keeps its reference. Adding fails only for want of memory. */
bool providers_add_ia(DAT_IA_HANDLE ia, struct registration *registration);
void providers_remove_ia(DAT_IA_HANDLE ia);

#pragma GCC visibility pop

/* The table of @handle's provider, or NULL if it is no handle. */
static inline const DAT_PROVIDER *provider_of(DAT_HANDLE handle)
{
	const DAT_PROVIDER *table;

	if (is_near_null(handle))
		return NULL;
	/* Read afresh, so that the fast path need not keep it in a register. */
	table = *(const DAT_PROVIDER *volatile *)handle;
	for (const struct registration *each = registrations; each; each = each->next)
		if (each->table == table)
			return table;
	return NULL;
}

#endif
