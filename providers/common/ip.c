/* IP addresses as device keys and as IA addresses. */
#include "providers/common/ip.h"

_Static_assert(sizeof(union address) <= sizeof(struct device_key), "an address fits a key");

DAT_RETURN ip_locate(const char *name, const char *parameter, enum netif_kind kind,
		     struct device_key *key)
{
	union address address = { .v6 = { 0 } };
	DAT_RETURN ret = netif_resolve(name, parameter, kind, &address);

	if (ret)
		return ret;
	address_set_port(&address, 0);
	memcpy(key, &address, address_size(&address));
	return DAT_SUCCESS;
}

union address ip_of_key(const struct device_key *key)
{
	union address address;

	memcpy(&address, key, sizeof(address));
	return address;
}

DAT_RETURN ip_peer_address(const union address *local, const struct sockaddr *given,
			   union address *peer)
{
	if (!address_copy(peer, given) || peer->any.sa_family != local->any.sa_family)
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	if (address_is_wildcard(peer))
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED);
	/* Programs keep other things in the port. */
	address_set_port(peer, 0);
	/* The number of a link-local scope means something only on the host that chose it. */
	if (peer->any.sa_family == AF_INET6 && local->v6.sin6_scope_id)
		peer->v6.sin6_scope_id = local->v6.sin6_scope_id;
	return DAT_SUCCESS;
}
