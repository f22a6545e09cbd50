/* show-common any|rdma PARAMETER, or show-common SETTING: what dat/common makes of each. */
#include <inttypes.h>
#include <string.h>

#include "dat/common/netif.h"
#include "dat/common/settings.h"

/* Everything is asked twice, since nothing may be logged twice. */
static int show_interface(enum netif_kind kind, const char *parameter)
{
	union address address;

	netif_resolve("adapter", parameter, kind, &address);
	if (netif_resolve("adapter", parameter, kind, &address))
		return 1;
	puts(address_format(&address).text);
	return 0;
}

static int show_setting(const char *name)
{
	for (enum setting which = 0; which < SETTING_COUNT; which++)
		if (!strcmp(setting_table[which].name, name)) {
			setting(which);
			printf("%" PRId64 "\n", setting(which));
			return 0;
		}
	return 1;
}

int main(int argc, char **argv)
{
	if (argc == 3)
		return show_interface(strcmp(argv[1], "rdma") ? NETIF_ANY : NETIF_RDMA, argv[2]);
	return argc == 2 ? show_setting(argv[1]) : 2;
}
