/* The dat.conf files that dat-info prints. */
#include "dat/tools/info/templates.h"

#include <stdio.h>

#include "dat/common/netif.h"
#include "dat/registry/library.h"

/* Azure's agent finds its line by this exact spelling. */
static void print_line(const char *prefix, const char *name, const char *version,
		       const char *library, const char *interface)
{
	printf("%s%s u%s nonthreadsafe default %s dapl.%s \"%s 0\" \"\"\n", prefix, name, version,
	       library, version, interface);
}

static void print_interface(const char *interface, void *first)
{
	print_line("ofa-v2-", interface, "2.0", LIBRARY_RDMACM, interface);
	if (!*(char *)first)
		snprintf(first, IF_NAMESIZE, "%s", interface);
}

void print_conf_for_host(void)
{
	char first[IF_NAMESIZE] = "";

	puts("# This host's adapters, from dat-info --conf. See dat.conf(5).");
	netif_each_rdma(print_interface, first);
	if (first[0])
		print_line("", "OpenIB-cma", "1.2", "libdaplcma.so.1", first);
	else
		print_line("tcp-", "lo", "2.0", LIBRARY_TCP, "lo");
}

bool print_conf_for_tcp(const char *interface)
{
	static const char *const usual[] = { "ib0",	 "mlx4_0-1",  "mlx4_0-1u",
					     "mlx5_0-1", "mlx5_0-1u", "iwarp" };
	struct netif netif;

	if (netif_lookup(interface, NETIF_ANY, &netif)) {
		fprintf(stderr, "dat-info: %s\n", netif.cause);
		return false;
	}
	puts("# The usual RDMA names, served over TCP; from dat-info --conf-tcp. See dat.conf(5).");
	for (size_t i = 0; i < sizeof(usual) / sizeof(*usual); i++)
		print_line("ofa-v2-", usual[i], "2.0", LIBRARY_TCP, interface);
	print_line("", "OpenIB-cma", "1.2", LIBRARY_TCP, interface);
	return true;
}
