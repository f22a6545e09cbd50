/*
 * The list of adapters that programs see. An MPI publishes the address of whatever opens, makes a
 * rail of each, and may look at only the first eight. So what the site has not named is listed only
 * if it works and other hosts can reach it, and only once.
 */
#include "dat/registry/listing.h"

#include <string.h>

#include "dat/common/netif.h"
#include "dat/registry/library.h"

struct listing {
	const struct catalog *catalog;
	void (*visit)(const DAT_PROVIDER_INFO *info, void *context);
	void *context;
	int shortage;
};

static void list_line(const struct listing *listing, const struct conf_line *line)
{
	DAT_PROVIDER_INFO info = {
		.dapl_version_major = line->major,
		.dapl_version_minor = line->minor,
		.is_thread_safe = line->thread_safe ? DAT_TRUE : DAT_FALSE,
	};

	snprintf(info.ia_name, sizeof(info.ia_name), "%s", line->name);
	listing->visit(&info, listing->context);
}

static bool repeats_earlier(const struct catalog *catalog, const struct conf_line *line)
{
	const struct conf_line *other = NULL;

	while ((other = catalog_find(catalog, line->name, other)) != line)
		if (other->is_default && other->major == line->major &&
		    other->minor == line->minor && other->thread_safe == line->thread_safe)
			return true;
	return false;
}

/* A nondefault line counts: it is how a site keeps programs off an interface. */
static bool site_has_line_for(struct listing *listing, const char *interface)
{
	const struct catalog *catalog = listing->catalog;

	for (size_t i = 0; i < catalog->conf.count; i++) {
		const struct conf_line *line = &catalog->conf.lines[i];
		struct netif netif;

		if (!catalog_is_site_line(catalog, line) || library_kind(line) == LIBRARY_KIND_TCP)
			continue;
		if (!netif_lookup(line->ia_params, NETIF_RDMA, &netif)) {
			netif.name[strcspn(netif.name, ":")] = '\0';
			if (!strcmp(netif.name, interface))
				return true;
		} else if (netif.shortage) {
			listing->shortage = netif.shortage;
		}
	}
	return false;
}

static void list_interface(const char *interface, void *context)
{
	struct listing *listing = context;
	char name[DAT_NAME_MAX_LENGTH] = "";
	struct conf_line line = builtin_line(name);

	if (site_has_line_for(listing, interface))
		return;
	snprintf(name, sizeof(name), RDMA_PREFIX "%s", interface);
	/* The site may have given the usual name to something else. */
	if (catalog_find(listing->catalog, name, NULL))
		snprintf(name, sizeof(name), ROCE_PREFIX "%s", interface);
	if (!catalog_find(listing->catalog, name, NULL))
		list_line(listing, &line);
}

int listing_each(const struct catalog *catalog,
		 void (*visit)(const DAT_PROVIDER_INFO *info, void *context), void *context)
{
	struct listing listing = { catalog, visit, context, 0 };
	int shortage = 0;

	for (size_t i = 0; i < catalog->conf.count; i++) {
		const struct conf_line *line = &catalog->conf.lines[i];

		if (catalog_is_site_line(catalog, line) && line->is_default &&
		    !repeats_earlier(catalog, line))
			list_line(&listing, line);
	}
	if (catalog_lists_interfaces(catalog))
		shortage = netif_each_rdma(list_interface, &listing);
	return shortage ? shortage : listing.shortage;
}
