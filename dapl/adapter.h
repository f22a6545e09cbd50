/* The adapter names that the registry has given this provider, with their dat.conf parameters. */
#ifndef REDAPL_ADAPTER_H
#define REDAPL_ADAPTER_H

#include "dapl/base.h"
#include "dat/common/address.h"

DAT_RETURN adapter_address(const char *name, union address *address);

#endif
