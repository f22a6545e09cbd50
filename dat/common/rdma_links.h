/* Which network interfaces belong to which RDMA ports, as sysfs tells it. */
#ifndef REDAPL_RDMA_LINKS_H
#define REDAPL_RDMA_LINKS_H

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>

#define RDMA_DEVICE_NAME_SIZE 64

/* A port has one link for each of its interfaces, or a single one with an empty @netdev. */
struct rdma_link {
	char device[RDMA_DEVICE_NAME_SIZE];
	unsigned int port;
	bool active;
	bool infiniband;
	char netdev[IF_NAMESIZE];
};

struct rdma_links {
	struct rdma_link *at;
	size_t count;
	bool incomplete; /* rdma_cm may know of links that are not here */
};

/* Sorted by device and port. What cannot be read is left out. Free @at with free(). */
struct rdma_links rdma_links_read(void);

/* Whether @interface is the link's own, or an alias, VLAN or bond on top of it. */
bool rdma_link_carries(const struct rdma_link *link, const char *interface);

bool rdma_device_exists(const char *device);

#endif
