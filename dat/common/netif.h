/* From a dat.conf parameter to the local address that an adapter uses. */
#ifndef REDAPL_NETIF_H
#define REDAPL_NETIF_H

#include <dat2/udat.h>

#include "dat/common/address.h"

enum netif_kind {
	NETIF_ANY,
	NETIF_RDMA,
};

/*
 * @parameter is an interface, an alias, an address, a host name, or a verbs device and port. IPv4
 * wins where an interface has both families. On failure, logs the cause and remedy for @adapter.
 */
DAT_RETURN netif_resolve(const char *adapter, const char *parameter, enum netif_kind kind,
			 union address *address);

#endif
