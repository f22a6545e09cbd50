/* Which network interfaces belong to which RDMA ports, as sysfs tells it. */
#ifndef REDAPL_RDMA_PORTS_H
#define REDAPL_RDMA_PORTS_H

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>

#define RDMA_DEVICE_NAME_SIZE 64

/* A port has one entry for each of its interfaces, or a single one with an empty @netdev. */
struct rdma_port {
	char device[RDMA_DEVICE_NAME_SIZE];
	unsigned int number;
	bool active;
	bool infiniband;
	char netdev[IF_NAMESIZE];
};

struct rdma_ports {
	struct rdma_port *at;
	size_t count;
	bool incomplete; /* rdma_cm may know of ports that are not here */
	int shortage;	 /* an errno, if something could not be read for want of resources */
};

/* Sorted by device and port, an IPoIB parent first. What cannot be read is left out. Free @at with
 * free(). */
struct rdma_ports rdma_ports_read(void);

/* Whether @interface is the port's own, or an alias, VLAN or bond on top of it. */
bool rdma_port_carries(struct rdma_ports *ports, const struct rdma_port *port,
		       const char *interface);

/* Whether the entry's IPoIB interface is in this partition, as a full member or not. */
bool rdma_port_in_partition(struct rdma_ports *ports, const struct rdma_port *port,
			    unsigned int pkey);
/* Whether the entry's interface is a bond's spare, so that the bond's address is on another port.
 */
bool rdma_port_stands_by(struct rdma_ports *ports, const struct rdma_port *port);

bool rdma_device_exists(const char *device);
bool rdma_gid_is_roce_v2(const char *device, unsigned int port, unsigned int index);

#endif
