/* What an MPI can use. */
#include "dat/tools/info/advice.h"

#include <string.h>

#include "dat/common/netif.h"
#include "dat/registry/listing.h"
#include "dat/tools/info/output.h"

/* The default of its btl_udapl_max_modules. */
#define OPEN_MPI_ADAPTERS 8

struct search {
	const char *name;
	unsigned int count, place; /* from 1; 0 if it is not listed */
};

static void count_listed(const DAT_PROVIDER_INFO *info, void *context)
{
	struct search *search = context;

	search->count++;
	if (!search->place && !strcmp(info->ia_name, search->name))
		search->place = search->count;
}

static bool has_ipv4_address(DAT_IA_HANDLE ia)
{
	DAT_IA_ATTR attr = { 0 };

	return !dat_ia_query(ia, NULL, DAT_IA_FIELD_ALL, &attr, 0, NULL) && attr.ia_address_ptr &&
	       attr.ia_address_ptr->sa_family == AF_INET;
}

const struct sight *open_mpi_sight(const struct catalog *catalog, const char *name,
				   DAT_IA_HANDLE ia)
{
	static const struct sight
		seen = { "seen", NULL },
		unlisted = { "unlisted", "Open MPI cannot see it: give it a line in dat.conf" },
		other_file = { "unlisted", "Open MPI cannot see it: DAT 1.2 programs read "
					   "/etc/rdma/compat-dapl/dat.conf" },
		late = { "after-eighth", "Open MPI sees only the first eight: move its line up" },
		not_ipv4 = { "not-ipv4", "Open MPI cannot use it: it needs an IPv4 address" };
	struct search search = { .name = catalog_strip_ro_aware(name) };
	struct catalog for_v1;
	bool has_own_file = catalog_read_for_v1(&for_v1);

	listing_each(has_own_file ? &for_v1 : catalog, count_listed, &search);
	if (has_own_file)
		conf_free(&for_v1.conf);
	if (!search.place)
		return has_own_file ? &other_file : &unlisted;
	if (search.place > OPEN_MPI_ADAPTERS)
		return &late;
	return has_ipv4_address(ia) ? &seen : &not_ipv4;
}

static void report_tcp_adapter(const char *name, const union address *address, bool json)
{
	if (json) {
		output_object(NULL);
		output_string("name", name);
		output_string("address", address_format(address).text);
		output_end();
	} else {
		fputs("  ", stdout);
		print_column(name, 36);
		puts(address_format(address).text);
	}
}

void report_tcp_adapters(const struct catalog *catalog, bool json)
{
	struct if_nameindex *interfaces = if_nameindex();
	bool needs_heading = !json;

	for (const struct if_nameindex *each = interfaces; each && each->if_name; each++) {
		char name[DAT_NAME_MAX_LENGTH];
		struct netif netif;

		snprintf(name, sizeof(name), TCP_PREFIX "%s", each->if_name);
		if (catalog_find(catalog, name, NULL) || !strcmp(each->if_name, "lo") ||
		    netif_lookup(each->if_name, NETIF_ANY, &netif) ||
		    address_is_loopback(&netif.address))
			continue;
		if (needs_heading)
			puts("tcp adapters that reach other hosts (by name only; --conf-tcp makes "
			     "a "
			     "line for Open MPI):");
		needs_heading = false;
		report_tcp_adapter(name, &netif.address, json);
	}
	if (interfaces)
		if_freenameindex(interfaces);
}
