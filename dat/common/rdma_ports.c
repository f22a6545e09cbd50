/* Which network interfaces belong to which RDMA ports, as sysfs tells it. */
#include "dat/common/rdma_ports.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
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
	FULL_MEMBER = 0x8000, /* in a P_Key */
	GID_GAP = 16,	      /* a GID table fills from the front: this many free entries end it */
};

/* The first line of a sysfs file; empty if it cannot be read. */
struct attribute {
	char text[64];
};

__attribute__((format(printf, 2, 3))) static struct attribute read_sysfs(struct rdma_ports *ports,
									 const char *format, ...)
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
		note_shortage(&ports->shortage);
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

static bool is_same_port(const struct rdma_port *one, const struct rdma_port *other)
{
	return one->number == other->number && !strcmp(one->device, other->device);
}

static void add_entry(struct rdma_ports *ports, const struct rdma_port *port, const char *netdev)
{
	struct rdma_port *grown;

	for (size_t i = 0; i < ports->count; i++)
		if (is_same_port(&ports->at[i], port) && !strcmp(ports->at[i].netdev, netdev))
			return;
	grown = realloc(ports->at, (ports->count + 1) * sizeof(*grown));
	if (!grown) {
		note_shortage(&ports->shortage);
		ports->incomplete = true;
		return;
	}
	ports->at = grown;
	grown[ports->count] = *port;
	snprintf(grown[ports->count++].netdev, IF_NAMESIZE, "%.*s", IF_NAMESIZE - 1, netdev);
}

/* RoCE, and iWARP in recent kernels, name an interface for each GID. rxe also names its parent. */
static void add_named_netdevs(struct rdma_ports *ports, const struct rdma_port *port)
{
	struct attribute netdev = read_sysfs(ports, DEVICES "/%s/parent", port->device);

	if (netdev.text[0])
		add_entry(ports, port, netdev.text);
	for (unsigned int gid = 0, gap = 0; gap < GID_GAP; gid++) {
		netdev = read_sysfs(ports, PORT "/gid_attrs/ndevs/%u", port->device, port->number,
				    gid);
		gap = netdev.text[0] ? 0 : gap + 1;
		if (!gap)
			add_entry(ports, port, netdev.text);
	}
}

/* IPoIB and iWARP interfaces share a bus device with the port. Drivers differ in how they count. */
static bool shares_bus_device(struct rdma_ports *ports, const struct rdma_port *port,
			      const char *netdev)
{
	unsigned long index;

	if (!read_sysfs(ports, DEVICES "/%s/device/net/%s/ifindex", port->device, netdev).text[0])
		return false;
	if (port->number == 1 && !read_sysfs(ports, PORT "/state", port->device, 2).text[0])
		return true;
	index = strtoul(read_sysfs(ports, INTERFACES "/%s/dev_port", netdev).text, NULL, 0);
	if (!index)
		index = strtoul(read_sysfs(ports, INTERFACES "/%s/dev_id", netdev).text, NULL, 0);
	return index + 1 == port->number;
}

/* An iWARP port's GID is its interface's MAC address, padded with zeros. */
static bool has_mac_as_gid(struct rdma_ports *ports, const struct rdma_port *port,
			   const char *netdev)
{
	struct attribute address = read_sysfs(ports, INTERFACES "/%s/address", netdev);
	const char *mac = address.text;
	char gid[sizeof(address.text)];

	if (port->infiniband || strlen(mac) != strlen("00:00:00:00:00:00"))
		return false;
	snprintf(gid, sizeof(gid), "%.2s%.2s:%.2s%.2s:%.2s%.2s:0000:0000:0000:0000:0000", mac,
		 mac + 3, mac + 6, mac + 9, mac + 12, mac + 15);
	return !strcmp(gid, read_sysfs(ports, PORT "/gids/0", port->device, port->number).text);
}

static bool is_own_netdev(struct rdma_ports *ports, const struct rdma_port *port,
			  const char *netdev)
{
	return shares_bus_device(ports, port, netdev) || has_mac_as_gid(ports, port, netdev);
}

/* A child has no bus device, nor a `parent` file if netlink made it. Its link is its parent. */
static bool is_ipoib_child(struct rdma_ports *ports, const struct rdma_port *port,
			   const char *netdev)
{
	struct attribute link = read_sysfs(ports, INTERFACES "/%s/iflink", netdev);

	for (size_t i = 0; link.text[0] && i < ports->count; i++)
		if (is_same_port(&ports->at[i], port) &&
		    !strcmp(link.text,
			    read_sysfs(ports, INTERFACES "/%s/ifindex", ports->at[i].netdev).text))
			return true;
	return false;
}

static void add_netdevs_if(struct rdma_ports *ports, const struct rdma_port *port,
			   bool (*belongs)(struct rdma_ports *ports, const struct rdma_port *port,
					   const char *netdev))
{
	DIR *interfaces = opendir(INTERFACES);
	const struct dirent *entry;

	if (!interfaces) {
		note_shortage(&ports->shortage);
		return;
	}
	while ((entry = readdir(interfaces)))
		if (is_visible(entry) && belongs(ports, port, entry->d_name))
			add_entry(ports, port, entry->d_name);
	closedir(interfaces);
}

static bool add_port(struct rdma_ports *ports, const char *device, unsigned int number)
{
	struct attribute state = read_sysfs(ports, PORT "/state", device, number);
	struct rdma_port port = { .number = number, .active = strstr(state.text, "ACTIVE") };
	size_t before = ports->count;

	if (!state.text[0])
		return false;
	snprintf(port.device, sizeof(port.device), "%.*s", RDMA_DEVICE_NAME_SIZE - 1, device);
	port.infiniband =
		!strcmp(read_sysfs(ports, PORT "/link_layer", device, number).text, "InfiniBand");
	add_named_netdevs(ports, &port);
	if (ports->count == before)
		add_netdevs_if(ports, &port, is_own_netdev);
	if (ports->count > before && port.infiniband)
		add_netdevs_if(ports, &port, is_ipoib_child);
	if (ports->count == before) {
		add_entry(ports, &port, "");
		/* An IPoIB interface can be told by its type, an Ethernet one cannot. */
		ports->incomplete |= !port.infiniband;
	}
	return true;
}

struct rdma_ports rdma_ports_read(void)
{
	struct rdma_ports ports = { 0 };
	struct dirent **devices;
	int count = scandir(DEVICES, &devices, is_visible, versionsort);

	if (count < 0) {
		note_shortage(&ports.shortage);
		/* A container may hide sysfs and still pass the devices through. */
		ports.incomplete = errno != ENOENT || !access("/dev/infiniband/rdma_cm", F_OK);
		return ports;
	}
	for (int i = 0; i < count; i++) {
		unsigned int port = 1;

		while (port <= MAX_PORTS && add_port(&ports, devices[i]->d_name, port))
			port++;
		ports.incomplete |= port == 1;
		free(devices[i]);
	}
	free(devices);
	return ports;
}

/* The kernel lists what a VLAN, bond or bridge stands on as lower_NAME. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_STACKING
static bool is_stacked_on(struct rdma_ports *ports, const char *upper, const char *netdev,
			  unsigned int depth)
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
		note_shortage(&ports->shortage);
		return false;
	}
	while (!found && (entry = readdir(folder)))
		found = !strncmp(entry->d_name, lower, strlen(lower)) &&
			is_stacked_on(ports, entry->d_name + strlen(lower), netdev, depth + 1);
	closedir(folder);
	return found;
}

bool rdma_port_carries(struct rdma_ports *ports, const struct rdma_port *port,
		       const char *interface)
{
	char base[IF_NAMESIZE];

	snprintf(base, sizeof(base), "%.*s", (int)strcspn(interface, ":"), interface);
	return port->netdev[0] && is_stacked_on(ports, base, port->netdev, 0);
}

/* The kernel keeps the P_Key in bytes 8 and 9 of the broadcast address. */
bool rdma_port_in_partition(struct rdma_ports *ports, const struct rdma_port *port,
			    unsigned int pkey)
{
	struct attribute broadcast = read_sysfs(ports, INTERFACES "/%s/broadcast", port->netdev);
	char wanted[sizeof("80:02")];

	snprintf(wanted, sizeof(wanted), "%02x:%02x", (uint8_t)((pkey | FULL_MEMBER) >> 8),
		 (uint8_t)pkey);
	return !strncmp(broadcast.text + 8 * strlen("00:"), wanted, strlen(wanted));
}

bool rdma_port_stands_by(struct rdma_ports *ports, const struct rdma_port *port)
{
	return !strcmp(read_sysfs(ports, INTERFACES "/%s/bonding_slave/state", port->netdev).text,
		       "backup");
}

bool rdma_device_exists(const char *device)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), PORT "/state", device, 1);
	return !strchr(device, '/') && !access(path, R_OK);
}

bool rdma_gid_is_roce_v2(const char *device, unsigned int port, unsigned int index)
{
	struct rdma_ports unused = { 0 };

	return !strcmp(read_sysfs(&unused, PORT "/gid_attrs/types/%u", device, port, index).text,
		       "RoCE v2");
}
