/* From a dat.conf parameter to the local address that an adapter uses. */
#include "dat/common/netif.h"

#include <ifaddrs.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/log.h"
#include "dat/common/netif_parameter.h"
#include "dat/common/rdma_ports.h"
#include "dat/common/shortage.h"
#include "dat/common/status.h"

/* One look-up: what was asked, a snapshot of the host, and the best address so far. */
struct search {
	struct netif_parameter wanted;
	struct ifaddrs *interfaces;
	struct rdma_ports ports;
	struct netif *found;
	int rank; /* of found->address; 0 while there is none */
};

static const struct {
	DAT_RETURN status;
	const char *remedy;
} faults[] = {
	[NETIF_BAD_PARAMETER] = { failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_MALFORMED),
				  "write it as \"NAME [PORT] [ipv4|ipv6]\"" },
	[NETIF_NO_DEVICE] = { failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE),
			      "load the device's driver, or choose an adapter that dat-info "
			      "lists" },
	[NETIF_PORT_DOWN] = { failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE),
			      "bring the interface up; check the cable and any subnet manager" },
	[NETIF_NO_ADDRESS] = { failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE),
			       "give it one with ip address add; InfiniBand needs ib_ipoib "
			       "loaded" },
	[NETIF_NOT_RDMA] = { failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED),
			     "name an interface that rdma link shows, or use a tcp adapter" },
	[NETIF_NO_RESOURCES] = { out_of(MEMORY),
				 "check the limits on open files (RLIMIT_NOFILE, ulimit -n) and "
				 "memory" },
};

__attribute__((format(printf, 3, 4))) static enum netif_fault
fail(struct search *search, enum netif_fault fault, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(search->found->cause, sizeof(search->found->cause), format, arguments);
	va_end(arguments);
	search->found->remedy = faults[fault].remedy;
	return fault;
}

static const struct ifaddrs *first_named(const struct ifaddrs *interface, const char *name)
{
	while (interface && strcmp(interface->ifa_name, name) != 0)
		interface = interface->ifa_next;
	return interface;
}

/* Any interface that is up has a link-local address, so one counts only if IPv6 is wanted. */
static int rank_of(const char *name, const union address *address, int family)
{
	if (family != AF_UNSPEC && family != address->any.sa_family)
		return 0;
	if (address_is_loopback(address) && strcmp(name, "lo") != 0)
		return 1;
	if (address->any.sa_family == AF_INET)
		return 3;
	if (IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr))
		return family == AF_INET6 ? 1 : 0;
	return 2;
}

static void rank_address(struct search *search, const char *name, const struct sockaddr *candidate,
			 int family)
{
	union address address;

	if (!candidate || !address_copy(&address, candidate) ||
	    rank_of(name, &address, family) <= search->rank)
		return;
	search->rank = rank_of(name, &address, family);
	search->found->address = address;
	snprintf(search->found->name, sizeof(search->found->name), "%s", name);
}

static enum netif_fault find_by_interface(struct search *search, const char *name)
{
	const struct ifaddrs *each = first_named(search->interfaces, name);

	if (!(each->ifa_flags & IFF_UP))
		return fail(search, NETIF_PORT_DOWN, "interface %s is down", name);
	for (; each; each = first_named(each->ifa_next, name))
		rank_address(search, name, each->ifa_addr, search->wanted.family);
	if (!search->rank)
		return fail(search, NETIF_NO_ADDRESS, "interface %s has no IP address%s", name,
			    search->wanted.family == AF_UNSPEC ? "" : " of that family");
	return NETIF_USABLE;
}

static bool is_wanted_port(const struct search *search, const struct rdma_port *port)
{
	return !strcmp(port->device, search->wanted.name) &&
	       (!search->wanted.port || port->number == search->wanted.port);
}

static enum netif_fault port_down(struct search *search, const struct rdma_port *port)
{
	return fail(search, NETIF_PORT_DOWN, "port %u of %s is down", port->number, port->device);
}

/* 0 for any. */
static unsigned int wanted_partition(const struct rdma_port *port)
{
	return port->infiniband ? (unsigned int)setting(SETTING_IB_PKEY) : 0;
}

static void rank_addresses_on(struct search *search, const struct rdma_port *port)
{
	for (const struct ifaddrs *each = search->interfaces; each; each = each->ifa_next)
		if (each->ifa_flags & IFF_UP &&
		    rdma_port_carries(&search->ports, port, each->ifa_name))
			rank_address(search, each->ifa_name, each->ifa_addr, search->wanted.family);
}

static enum netif_fault lacks_address(struct search *search, const struct rdma_port *port)
{
	if (wanted_partition(port))
		return fail(search, NETIF_NO_ADDRESS,
			    "port %u of %s has no interface with an IP address in partition %#x, "
			    "which DAPL_IB_PKEY names",
			    port->number, port->device, wanted_partition(port));
	return fail(search, NETIF_NO_ADDRESS, "port %u of %s has no interface with an IP address",
		    port->number, port->device);
}

static enum netif_fault stands_by(struct search *search, const struct rdma_port *port)
{
	fail(search, NETIF_PORT_DOWN, "port %u of %s is a bond's spare", port->number,
	     port->device);
	search->found->remedy = "name the bond's interface, or the port that is in use";
	return NETIF_PORT_DOWN;
}

static enum netif_fault find_by_device(struct search *search)
{
	const struct rdma_port *chosen = NULL, *spare = NULL;

	for (size_t i = 0; i < search->ports.count; i++) {
		const struct rdma_port *port = &search->ports.at[i];

		if (!is_wanted_port(search, port))
			continue;
		if (!chosen || !chosen->active)
			chosen = port;
		if (!port->active ||
		    (wanted_partition(port) &&
		     !rdma_port_in_partition(&search->ports, port, wanted_partition(port))))
			continue;
		if (rdma_port_stands_by(&search->ports, port))
			spare = port;
		else
			rank_addresses_on(search, port);
	}
	if (!chosen)
		return fail(search, NETIF_NO_DEVICE, "%s has no port %u", search->wanted.name,
			    search->wanted.port);
	if (!chosen->active)
		return port_down(search, chosen);
	search->found->port_active = true;
	if (!search->rank)
		return spare ? stands_by(search, spare) : lacks_address(search, chosen);
	return NETIF_USABLE;
}

bool netif_owns(const struct ifaddrs *interface, const struct sockaddr *candidate)
{
	union address own;
	union address address;

	if (!interface->ifa_addr || !address_copy(&own, interface->ifa_addr) ||
	    !address_copy(&address, candidate))
		return false;
	if (interface->ifa_flags & IFF_LOOPBACK && address.any.sa_family == AF_INET &&
	    address_is_loopback(&address))
		return true;
	if (address.any.sa_family == AF_INET6 && address.v6.sin6_scope_id)
		return address_same_local(&own, &address);
	return address_same_host(&own, &address);
}

static enum netif_fault find_by_address(struct search *search)
{
	struct addrinfo *addresses = netif_parameter_addresses(&search->wanted);

	if (!addresses)
		return fail(search, NETIF_NO_DEVICE, "this host has no interface or device %s",
			    search->wanted.name);
	for (const struct addrinfo *address = addresses; address; address = address->ai_next)
		for (const struct ifaddrs *each = search->interfaces; each; each = each->ifa_next)
			if (netif_owns(each, address->ai_addr))
				/* The interface's own IPv6 address comes with its scope. */
				rank_address(search, each->ifa_name,
					     address->ai_family == AF_INET6 ? each->ifa_addr
									    : address->ai_addr,
					     address->ai_family);
	freeaddrinfo(addresses);
	if (!search->rank)
		return fail(search, NETIF_NO_DEVICE, "no interface of this host has the address %s",
			    search->wanted.name);
	if (!(first_named(search->interfaces, search->found->name)->ifa_flags & IFF_UP))
		return fail(search, NETIF_PORT_DOWN, "interface %s is down", search->found->name);
	return NETIF_USABLE;
}

/* A working port under @interface, or else any port under it, or else NULL. */
static const struct rdma_port *port_under(struct rdma_ports *ports, const char *interface)
{
	const struct rdma_port *port = NULL;

	for (size_t i = 0; i < ports->count && !(port && port->active); i++)
		if (rdma_port_carries(ports, &ports->at[i], interface))
			port = &ports->at[i];
	return port;
}

static bool is_ipoib(const struct search *search, const char *name)
{
	size_t length = strcspn(name, ":");

	for (const struct ifaddrs *each = search->interfaces; each; each = each->ifa_next)
		if (each->ifa_addr && each->ifa_addr->sa_family == AF_PACKET &&
		    !strncmp(each->ifa_name, name, length) && !each->ifa_name[length])
			return ((const struct sockaddr_ll *)each->ifa_addr)->sll_hatype ==
			       ARPHRD_INFINIBAND;
	return false;
}

/* Where sysfs leaves a doubt, rdma_cm gets to decide. */
static enum netif_fault check_rdma(struct search *search)
{
	const char *name = search->found->name;
	const struct rdma_port *port = port_under(&search->ports, name);

	if (port)
		return port->active ? NETIF_USABLE : port_down(search, port);
	if (search->ports.incomplete || is_ipoib(search, name))
		return NETIF_USABLE;
	return fail(search, NETIF_NOT_RDMA, "%s is not an RDMA interface%s", name,
		    search->ports.count ? "" : " (this host has no RDMA device)");
}

static enum netif_fault find_netif(struct search *search, enum netif_kind kind)
{
	const char *name = search->wanted.name;
	enum netif_fault fault;

	if (first_named(search->interfaces, name)) {
		fault = find_by_interface(search, name);
	} else if (rdma_device_exists(name)) {
		search->ports = rdma_ports_read();
		return find_by_device(search);
	} else {
		fault = find_by_address(search);
	}
	if (fault || kind != NETIF_RDMA)
		return fault;
	search->ports = rdma_ports_read();
	return check_rdma(search);
}

enum netif_fault netif_lookup(const char *parameter, enum netif_kind kind, struct netif *netif)
{
	struct search search = { .found = netif };
	enum netif_fault fault;

	memset(netif, 0, sizeof(*netif));
	if (!netif_parameter_parse(parameter, &search.wanted))
		return fail(&search, NETIF_BAD_PARAMETER, "cannot read the parameter \"%.256s\"",
			    parameter);
	if (getifaddrs(&search.interfaces)) {
		note_shortage(&netif->shortage);
		return fail(&search, NETIF_NO_RESOURCES, "cannot list the network interfaces: %m");
	}
	fault = find_netif(&search, kind);
	free(search.ports.at);
	freeifaddrs(search.interfaces);
	errno = netif->shortage = search.ports.shortage;
	return errno ? fail(&search, NETIF_NO_RESOURCES, "cannot examine the interfaces: %m")
		     : fault;
}

DAT_RETURN netif_resolve(const char *adapter, const char *parameter, enum netif_kind kind,
			 union address *address)
{
	struct netif netif;
	enum netif_fault fault = netif_lookup(parameter, kind, &netif);

	if (fault) {
		log_once(fault == NETIF_NO_DEVICE ? LOG_CLASS_PROBE : LOG_CLASS_WARNING,
			 "%s: %s; %s", adapter, netif.cause, netif.remedy);
		return faults[fault].status;
	}
	*address = netif.address;
	return DAT_SUCCESS;
}

int netif_each_rdma(void (*visit)(const char *name, void *context), void *context)
{
	struct netif netif;
	struct search search = { .wanted.family = AF_UNSPEC, .found = &netif };

	if (getifaddrs(&search.interfaces))
		return is_shortage(errno) ? errno : 0;
	search.ports = rdma_ports_read();
	search.ports.incomplete = false; /* only what is known to work is listed */
	for (const struct ifaddrs *each = search.interfaces; each; each = each->ifa_next) {
		search.rank = 0;
		if (first_named(search.interfaces, each->ifa_name) == each &&
		    !strchr(each->ifa_name, ':') && !(each->ifa_flags & IFF_LOOPBACK) &&
		    !find_by_interface(&search, each->ifa_name) &&
		    !address_is_loopback(&netif.address) && !check_rdma(&search))
			visit(each->ifa_name, context);
	}
	free(search.ports.at);
	freeifaddrs(search.interfaces);
	return search.ports.shortage;
}
