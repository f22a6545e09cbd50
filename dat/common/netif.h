/* From a dat.conf parameter to the local address that an adapter uses. */
#ifndef REDAPL_NETIF_H
#define REDAPL_NETIF_H

#include <dat2/udat.h>
#include <net/if.h>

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

enum netif_fault {
	NETIF_USABLE,
	NETIF_BAD_PARAMETER,
	NETIF_NO_DEVICE,
	NETIF_PORT_DOWN,
	NETIF_NO_ADDRESS,
	NETIF_NOT_RDMA,
	NETIF_NO_RESOURCES,
};

/* The name and address where the parameter is usable, or else the cause and remedy in words. */
struct netif {
	char name[IF_NAMESIZE];
	union address address;
	char cause[384];
	const char *remedy;
	bool port_active; /* of a device and port, whatever is wrong with its interfaces */
	int shortage;	  /* the errno behind NETIF_NO_RESOURCES */
};

/* netif_resolve() without the logging. */
enum netif_fault netif_lookup(const char *parameter, enum netif_kind kind, struct netif *netif);

/*
 * Visits each interface that has a working RDMA port and an address that other hosts can reach, in
 * the kernel's order. Returns 0, or the errno of a shortage that may have hidden some.
 */
int netif_each_rdma(void (*visit)(const char *name, void *context), void *context);

struct ifaddrs;

/* The loopback interface has all of 127/8, though it lists one address. A scope of 0 is any. */
bool netif_owns(const struct ifaddrs *interface, const struct sockaddr *candidate);

#endif
