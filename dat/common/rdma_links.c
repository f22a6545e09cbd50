/* Which network interfaces belong to which RDMA ports, as sysfs tells it. */
#include "dat/common/rdma_links.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dat/common/shortage.h"

#define DEVICES	   "/sys/class/infiniband"
#define PORT	   DEVICES "/%s/ports/%u"
#define INTERFACES "/sys/class/net"

enum {
	MAX_PORTS = 255,
	MAX_STACKING = 8,
	GID_GAP = 16, /* a GID table fills from the front: this many free entries end it */
};

/* The first line of a sysfs file; empty if it cannot be read. */
struct attribute {
	char text[64];
};

__attribute__((format(printf, 1, 2))) static struct attribute attribute(const char *format, ...)
{
	struct attribute result = { "" };
	char path[PATH_MAX];
	va_list arguments;
	int fd;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		note_shortage();
		return result;
	}
	if (read(fd, result.text, sizeof(result.text) - 1) > 0)
		result.text[strcspn(result.text, "\n")] = '\0';
	close(fd);
	return result;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static void add(struct rdma_links *links, const struct rdma_link *port, const char *netdev)
{
	struct rdma_link *grown;

	for (size_t i = 0; i < links->count; i++)
		if (links->at[i].port == port->port && !strcmp(links->at[i].device, port->device) &&
		    !strcmp(links->at[i].netdev, netdev))
			return;
	grown = reallocarray(links->at, links->count + 1, sizeof(*grown));
	if (!grown) {
		note_shortage();
		links->incomplete = true;
		return;
	}
	links->at = grown;
	grown[links->count] = *port;
	snprintf(grown[links->count++].netdev, IF_NAMESIZE, "%.*s", IF_NAMESIZE - 1, netdev);
}

/* RoCE, and iWARP in recent kernels, name an interface for each GID. rxe also names its parent. */
static void add_named(struct rdma_links *links, const struct rdma_link *port)
{
	struct attribute netdev = attribute(DEVICES "/%s/parent", port->device);

	if (netdev.text[0])
		add(links, port, netdev.text);
	for (unsigned int gid = 0, gap = 0; gap < GID_GAP; gid++) {
		netdev = attribute(PORT "/gid_attrs/ndevs/%u", port->device, port->port, gid);
		gap = netdev.text[0] ? 0 : gap + 1;
		if (!gap)
			add(links, port, netdev.text);
	}
}

/* IPoIB and iWARP interfaces share a bus device with the port. Drivers differ in how they count. */
static bool shares_bus_device(const struct rdma_link *port, const char *netdev)
{
	unsigned long index;

	if (!attribute(DEVICES "/%s/device/net/%s/ifindex", port->device, netdev).text[0])
		return false;
	if (port->port == 1 && !attribute(PORT "/state", port->device, 2).text[0])
		return true;
	index = strtoul(attribute(INTERFACES "/%s/dev_port", netdev).text, NULL, 0);
	if (!index)
		index = strtoul(attribute(INTERFACES "/%s/dev_id", netdev).text, NULL, 0);
	return index + 1 == port->port;
}

/* An iWARP port's GID is its interface's MAC address, padded with zeros. */
static bool has_mac_as_gid(const struct rdma_link *port, const char *netdev)
{
	struct attribute address = attribute(INTERFACES "/%s/address", netdev);
	const char *mac = address.text;
	char gid[sizeof(address.text)];

	if (port->infiniband || strlen(mac) != strlen("00:00:00:00:00:00"))
		return false;
	snprintf(gid, sizeof(gid), "%.2s%.2s:%.2s%.2s:%.2s%.2s:0000:0000:0000:0000:0000", mac,
		 mac + 3, mac + 6, mac + 9, mac + 12, mac + 15);
	return !strcmp(gid, attribute(PORT "/gids/0", port->device, port->port).text);
}

static void add_inferred(struct rdma_links *links, const struct rdma_link *port)
{
	DIR *interfaces = opendir(INTERFACES);
	const struct dirent *entry;

	if (!interfaces) {
		note_shortage();
		return;
	}
	while ((entry = readdir(interfaces)))
		if (is_visible(entry) &&
		    (shares_bus_device(port, entry->d_name) || has_mac_as_gid(port, entry->d_name)))
			add(links, port, entry->d_name);
	closedir(interfaces);
}

static bool add_port(struct rdma_links *links, const char *device, unsigned int number)
{
	struct attribute state = attribute(PORT "/state", device, number);
	struct rdma_link port = { .port = number, .active = strstr(state.text, "ACTIVE") };
	size_t before = links->count;

	if (!state.text[0])
		return false;
	snprintf(port.device, sizeof(port.device), "%.*s", RDMA_DEVICE_NAME_SIZE - 1, device);
	port.infiniband = !strcmp(attribute(PORT "/link_layer", device, number).text, "InfiniBand");
	add_named(links, &port);
	if (links->count == before)
		add_inferred(links, &port);
	if (links->count == before) {
		add(links, &port, "");
		/* An IPoIB interface can be told by its type, an Ethernet one cannot. */
		links->incomplete |= !port.infiniband;
	}
	return true;
}

struct rdma_links rdma_links_read(void)
{
	struct rdma_links links = { 0 };
	struct dirent **devices;
	int count = scandir(DEVICES, &devices, is_visible, versionsort);

	if (count < 0) {
		note_shortage();
		/* A container may hide sysfs and still pass the devices through. */
		links.incomplete = errno != ENOENT || !access("/dev/infiniband/rdma_cm", F_OK);
		return links;
	}
	for (int i = 0; i < count; i++) {
		unsigned int port = 1;

		while (port <= MAX_PORTS && add_port(&links, devices[i]->d_name, port))
			port++;
		links.incomplete |= port == 1;
		free(devices[i]);
	}
	free(devices);
	return links;
}

/* The kernel lists what a VLAN, bond or bridge stands on as lower_NAME. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_STACKING
static bool stands_on(const char *upper, const char *netdev, unsigned int depth)
{
	static const char lower[] = "lower_";
	char path[sizeof(INTERFACES "/") + NAME_MAX];
	const struct dirent *entry;
	bool found = !strcmp(upper, netdev);
	DIR *folder;

	if (found || depth == MAX_STACKING)
		return found;
	snprintf(path, sizeof(path), INTERFACES "/%s", upper);
	folder = opendir(path);
	if (!folder) {
		note_shortage();
		return false;
	}
	while (!found && (entry = readdir(folder)))
		found = !strncmp(entry->d_name, lower, strlen(lower)) &&
			stands_on(entry->d_name + strlen(lower), netdev, depth + 1);
	closedir(folder);
	return found;
}

bool rdma_link_carries(const struct rdma_link *link, const char *interface)
{
	char base[IF_NAMESIZE];

	snprintf(base, sizeof(base), "%.*s", (int)strcspn(interface, ":"), interface);
	return link->netdev[0] && stands_on(base, link->netdev, 0);
}

bool rdma_device_exists(const char *device)
{
	return !strchr(device, '/') && attribute(PORT "/state", device, 1).text[0];
}
