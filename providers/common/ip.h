/* For transports whose adapters are IP addresses. */
#ifndef REDAPL_COMMON_IP_H
#define REDAPL_COMMON_IP_H

#include "dapl/transport.h"
#include "dat/common/netif.h"

DAT_RETURN ip_locate(const char *name, const char *parameter, enum netif_kind kind,
		     struct device_key *key);
union address ip_of_key(const struct device_key *key);
/* See transport_peer_address(). */
DAT_RETURN ip_peer_address(const union address *local, const struct sockaddr *given,
			   union address *peer);

#endif
