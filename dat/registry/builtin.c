/* The names that open with no line in dat.conf. */
#include "dat/registry/builtin.h"

#include <stdio.h>
#include <string.h>

#include "dat/common/netif.h"
#include "dat/common/rdma_ports.h"
#include "dat/common/shortage.h"
#include "dat/registry/library.h"

struct conf_line builtin_line(const char *name)
{
	return (struct conf_line){
		.name = name, .major = 2, .thread_safe = true, .is_default = true
	};
}

/* What follows @prefix, or NULL. */
static const char *skip_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool name_interface(const char *netdev, struct builtin *builtin)
{
	snprintf(builtin->parameter, sizeof(builtin->parameter), "%s 0", netdev);
	/* The kernel ignores an alias's suffix, and sysfs may be another namespace's. */
	if (if_nametoindex(netdev))
		return true;
	note_shortage(&builtin->shortage);
	return false;
}

/* DEVICE-PORT, and then perhaps the letter of one of OFA's providers. With none it is scm. */
static bool name_device(const char *text, struct builtin *builtin)
{
	const char *dash = strrchr(text, '-');
	size_t digits = dash ? strspn(dash + 1, "0123456789") : 0;
	char device[RDMA_DEVICE_NAME_SIZE];
	const char *rest;

	if (!digits || digits > 3)
		return false;
	rest = dash + 1 + digits;
	if (rest[0] && (rest[1] || !strchr("usm", rest[0])))
		return false;
	snprintf(device, sizeof(device), "%.*s", (int)(dash - text), text);
	snprintf(builtin->parameter, sizeof(builtin->parameter), "%s %.*s", device, (int)digits,
		 dash + 1);
	if (!rdma_device_exists(device))
		return false;
	if (rest[0] == 'm')
		builtin->line.library = LIBRARY_MCM;
	else
		builtin->line.library = rest[0] == 'u' ? LIBRARY_UCM : LIBRARY_SCM;
	return true;
}

/* OpenIB-cma is ib0 by tradition; on a host without one, it is the first RDMA interface. */
static void prefer_ib0(const char *netdev, void *context)
{
	struct builtin *builtin = context;

	if (!builtin->parameter[0] || !strcmp(netdev, "ib0"))
		snprintf(builtin->parameter, sizeof(builtin->parameter), "%s 0", netdev);
}

enum builtin_match builtin_find(const char *name, struct builtin *builtin)
{
	const char *tcp = skip_prefix(name, TCP_PREFIX);
	const char *rdma = skip_prefix(name, RDMA_PREFIX);
	const char *roce = skip_prefix(name, ROCE_PREFIX);
	bool present;

	*builtin = (struct builtin){ .line = builtin_line(name) };
	builtin->line.library = tcp ? LIBRARY_TCP : LIBRARY_RDMACM;
	builtin->line.ia_params = builtin->parameter;
	if (tcp || roce) {
		present = name_interface(tcp ? tcp : roce, builtin);
	} else if (rdma) {
		present = name_device(rdma, builtin) || name_interface(rdma, builtin);
	} else if (!strcmp(name, "OpenIB-cma")) {
		builtin->shortage = netif_each_rdma(prefer_ib0, builtin);
		present = builtin->parameter[0] || name_interface("ib0", builtin);
	} else {
		return BUILTIN_NONE;
	}
	return present ? BUILTIN_PRESENT : BUILTIN_ABSENT;
}
