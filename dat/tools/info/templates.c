/* The dat.conf files that dat-info prints. */
#include "dat/tools/info/templates.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/netif.h"
#include "dat/common/rdma_ports.h"
#include "dat/registry/builtin.h"
#include "dat/registry/library.h"
#include "dat/registry/stock.h"
#include "dat/tools/info/output.h"

#define ALIAS_WARNING "Open MPI connects to each peer on every line."

/* Azure's agent finds its line by this exact spelling. */
static void print_entry(const char *prefix, const char *name, const char *version,
			const char *library, const char *interface)
{
	printf("%s%s u%s nonthreadsafe default %s dapl.%s \"", prefix, name, version, library,
	       version);
	for (; *interface; interface++) {
		if (*interface == '"' || *interface == '\\')
			putchar('\\');
		putchar(isspace((unsigned char)*interface) ? ' ' : *interface);
	}
	puts(" 0\" \"\"");
}

static void begin_alias(bool aliases)
{
	fputs(aliases ? "" : "# ", stdout);
}

struct host {
	bool aliases, started;
	struct rdma_ports ports; /* a port that has its line is made inactive here */
};

static bool is_same_port(const struct rdma_port *one, const struct rdma_port *other)
{
	return one->number == other->number && !strcmp(one->device, other->device);
}

/* False if an earlier interface has its port, as a VLAN's or a partition's parent does. */
static bool claim_port(struct rdma_ports *ports, const char *interface)
{
	bool has_port = false;

	for (size_t i = 0; i < ports->count; i++) {
		if (!rdma_port_carries(ports, &ports->at[i], interface))
			continue;
		has_port = true;
		if (!ports->at[i].active)
			continue;
		for (size_t other = 0; other < ports->count; other++)
			ports->at[other].active &= !is_same_port(&ports->at[i], &ports->at[other]);
		return true;
	}
	return !has_port;
}

static void print_interface(const char *interface, void *context)
{
	struct host *host = context;

	if (!host->started)
		puts("# This host's adapters, from dat-info --conf. See dat.conf(5).");
	host->started = true;
	if (!claim_port(&host->ports, interface)) {
		puts("# A port's second interface. " ALIAS_WARNING);
		begin_alias(host->aliases);
	}
	print_entry(RDMA_PREFIX, interface, "2.0", LIBRARY_RDMACM, interface);
}

void print_conf_for_host(bool aliases)
{
	struct host host = { .aliases = aliases, .ports = rdma_ports_read() };

	netif_each_rdma(print_interface, &host);
	if (!host.started)
		fputs(stock_text, stdout);
	free(host.ports.at);
}

bool print_conf_for_tcp(const char *interface, bool aliases)
{
	static const char *const others[] = { "mlx4_0-1", "mlx4_0-1u", "mlx5_0-1", "mlx5_0-1u",
					      "iwarp" };
	struct netif netif;

	if (netif_lookup(interface, NETIF_ANY, &netif)) {
		fputs("dat-info: ", stderr);
		print_line(stderr, netif.cause);
		return false;
	}
	puts("# The usual RDMA name, served over TCP; from dat-info --conf-tcp. See dat.conf(5).");
	print_entry(RDMA_PREFIX, "ib0", "2.0", LIBRARY_TCP, interface);
	puts("# Other names that programs ask for. " ALIAS_WARNING);
	for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++) {
		begin_alias(aliases);
		print_entry(RDMA_PREFIX, others[i], "2.0", LIBRARY_TCP, interface);
	}
	begin_alias(aliases);
	print_entry("", "OpenIB-cma", "1.2", LIBRARY_TCP, interface);
	return true;
}
