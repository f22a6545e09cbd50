/* Opening and closing an adapter. Its IA address is the host's, whichever the port. */
#include <errno.h>
#include <ifaddrs.h>

#include "dat/common/log.h"
#include "dat/common/provider_name.h"
#include "providers/common/ip.h"
#include "providers/verbs/dcm/ud.h"
#include "providers/verbs/device.h"
#include "providers/verbs/scm/accept.h"
#include "providers/verbs/scm/connect.h"

const struct transport_identity transport_identity = { "redapl scm", true };

static const char *named_interface(void)
{
	const char *name = secure_getenv("DAPL_SCM_NETDEV");

	return name && name[0] ? name : NULL;
}

/* OFA's order, but for the addresses that are the same on every host. */
enum rank {
	RANK_NONE,
	RANK_LOOPBACK,
	RANK_PRIVATE,
	RANK_IPOIB,
	RANK_OTHER,
};

static enum rank rank_of(const struct ifaddrs *interface)
{
	static const char *const private_bridges[] = { "docker", "virbr", "podman", "cni",
						       "lxcbr",	 "lxdbr", "br-" };
	enum {
		LINK_LOCAL_NET = 0xa9fe /* 169.254, as on the link to a host's BMC */
	};
	const char *name = interface->ifa_name;
	union address address;

	if (!interface->ifa_addr || interface->ifa_addr->sa_family != AF_INET ||
	    !(interface->ifa_flags & IFF_RUNNING))
		return RANK_NONE;
	if (interface->ifa_flags & IFF_LOOPBACK)
		return RANK_LOOPBACK;
	address_copy(&address, interface->ifa_addr);
	if (ntohl(address.v4.sin_addr.s_addr) >> 16 == LINK_LOCAL_NET)
		return RANK_PRIVATE;
	for (size_t i = 0; i < ARRAY_SIZE(private_bridges); i++)
		if (!strncmp(name, private_bridges[i], strlen(private_bridges[i])))
			return RANK_PRIVATE;
	return strstr(name, "ib") ? RANK_IPOIB : RANK_OTHER;
}

struct host_address {
	union address address;
	enum rank rank;
};

/* Of the interface @name, or with NULL of any. An errno, or 0. */
static int find_host_address(const char *name, struct host_address *best)
{
	struct ifaddrs *interfaces;

	*best = (struct host_address){ .rank = RANK_NONE };
	if (getifaddrs(&interfaces))
		return errno;
	for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
		if (rank_of(each) <= best->rank || (name && strcmp(each->ifa_name, name) != 0))
			continue;
		best->rank = rank_of(each);
		address_copy(&best->address, each->ifa_addr);
	}
	freeifaddrs(interfaces);
	return 0;
}

/* scm has no IPv6, so a port that other hosts reach by nothing else stays with rdma_cm. */
int redapl_examine(const char *parameter)
{
	struct ibv_port_attr port;
	struct host_address host;
	struct netif netif;
	int error = dcm_examine(parameter, &port);

	if (error || named_interface())
		return error;
	error = find_host_address(NULL, &host);
	if (error || host.rank > RANK_PRIVATE)
		return error;
	if (netif_lookup(parameter, NETIF_RDMA, &netif))
		return netif.shortage;
	return netif.address.any.sa_family == AF_INET6 ? ENOTSUP : 0;
}

DAT_RETURN transport_locate(const char *name, const char *parameter, struct device_key *key)
{
	return dcm_locate(name, parameter, NULL, key);
}

DAT_RETURN transport_peer_address(const struct transport *transport, const struct sockaddr *given,
				  union address *peer)
{
	return ip_peer_address(&scm_of(transport)->address, given, peer);
}

static DAT_RETURN choose_addresses(struct scm_port *scm)
{
	const union address *own = &scm->dcm.ip_address;
	const char *name = named_interface();
	struct host_address host;
	int error = find_host_address(name, &host);

	if (error)
		return system_failure(error, DAT_RESOURCE_MEMORY, "list the network interfaces");
	scm->address = host.address;
	if (host.rank == RANK_NONE) {
		log_once(LOG_CLASS_WARNING,
			 "scm needs an IPv4 address, and %s%.64s has none that is up",
			 name ? "DAPL_SCM_NETDEV=" : "this host", name ? name : "");
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	}
	if (!name && own->any.sa_family == AF_INET && !address_same_host(own, &scm->address))
		scm->second_address = *own;
	return DAT_SUCCESS;
}

static void free_port(struct transport *transport)
{
	free(scm_of(transport));
}

DAT_RETURN transport_open(struct device *device, struct loop *loop, const struct device_key *key,
			  struct transport_info *info, struct transport **result)
{
	static const struct dcm_calls calls = { "scm", scm_open, scm_connect, scm_accept,
						socket_conn_close };
	struct scm_port *scm = calloc(1, sizeof(*scm));
	struct transport *transport;
	DAT_RETURN ret;

	if (!scm)
		return out_of(MEMORY);
	transport = &scm->dcm.transport;
	verbs_init(transport, device, loop);
	transport->free = free_port;
	transport->port_changed = dcm_read_gids;
	scm->dcm.calls = &calls;
	ret = dcm_open(&scm->dcm, key, info);
	if (!ret)
		ret = choose_addresses(scm);
	if (ret) {
		transport_close(transport);
		return ret;
	}
	info->address = scm->address;
	info->second_address = scm->second_address;
	info->datagrams = &dcm_datagram_calls;
	*result = transport;
	return DAT_SUCCESS;
}

void transport_close(struct transport *transport)
{
	verbs_close(transport);
}
