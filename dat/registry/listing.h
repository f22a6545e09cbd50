/* The list of adapters that programs see. */
#ifndef REDAPL_LISTING_H
#define REDAPL_LISTING_H

#include "dat/registry/catalog.h"

/*
 * The site's entries and then, if the catalog lists interfaces, each RDMA interface that none of
 * the site's lines means. Returns 0, or the errno of a shortage that left the list incomplete.
 */
int listing_each(const struct catalog *catalog,
		 void (*visit)(const DAT_PROVIDER_INFO *info, void *context), void *context);

#endif
