/* Finding a port, and opening it. */
#include "providers/verbs/dcm/port.h"

#include <errno.h>
#include <stdio.h>

#include "dat/common/log.h"
#include "dat/common/netif.h"
#include "dat/common/netif_parameter.h"
#include "dat/common/rdma_ports.h"
#include "providers/verbs/device.h"
#include "providers/verbs/port.h"

enum {
	DESCRIPTORS_NEEDED = 3, /* two for a verbs context, and one to read sysfs */
	GID_GAP = 16, /* a GID table fills from the front: this many free entries end it */
};

struct port_key {
	const void *owner;
	union address ip_address;
	uint8_t number; /* 0 for the first that works */
	char device[RDMA_DEVICE_NAME_SIZE];
};

_Static_assert(sizeof(struct port_key) <= sizeof(struct device_key), "a port fits a key");

/* Free *@list, if there is one, when done with the device. */
static struct ibv_device *find_device(const char *name, struct ibv_device ***list)
{
	/* rdma-core takes a shortage for the absence of devices, and may remember that. */
	*list = lacks_descriptors(DESCRIPTORS_NEEDED) ? NULL : ibv_get_device_list(NULL);
	if (!*list)
		return NULL;
	for (struct ibv_device **each = *list; *each; each++)
		if (!strcmp((*each)->name, name))
			return *each;
	errno = ENODEV;
	return NULL;
}

static void free_list(struct ibv_device **list)
{
	if (list)
		ibv_free_device_list(list);
}

/* Port *@number; or with 0, the first that is active, or else the last. An errno, or 0. */
static int query_port(struct ibv_device *device, uint8_t *number, struct ibv_port_attr *attr)
{
	struct ibv_context *context = ibv_open_device(device);
	struct ibv_device_attr limits;
	int error;

	if (!context)
		return errno;
	error = ibv_query_device(context, &limits);
	if (!error && *number > limits.phys_port_cnt)
		error = ENODEV;
	for (unsigned each = MAX(*number, 1U); !error; each++) {
		error = ibv_query_port(context, (uint8_t)each, attr);
		if (error || *number || attr->state >= IBV_PORT_ACTIVE ||
		    each >= limits.phys_port_cnt) {
			*number = (uint8_t)each;
			break;
		}
	}
	ibv_close_device(context);
	return error;
}

int dcm_examine(const char *parameter, struct ibv_port_attr *attr)
{
	struct netif_parameter words;
	struct ibv_device **list, *device;
	uint8_t number;
	int error;

	/* A family is asked for only where the IA address is to be the port's own. */
	if (!netif_parameter_parse(parameter, &words) || words.family != AF_UNSPEC ||
	    words.port > UINT8_MAX || !rdma_device_exists(words.name))
		return ENOTSUP;
	number = (uint8_t)words.port;
	device = find_device(words.name, &list);
	if (device && device->transport_type == IBV_TRANSPORT_IB)
		error = query_port(device, &number, attr);
	else
		error = !device && is_shortage(errno) ? errno : ENOTSUP;
	free_list(list);
	return error == ENODEV ? ENOTSUP : error;
}

static DAT_RETURN no_device(int error, const char *name)
{
	if (is_shortage(error))
		return system_failure(error, DAT_RESOURCE_MEMORY, "open the RDMA device");
	log_once(LOG_CLASS_WARNING, "%s: the RDMA device is gone; load its driver", name);
	return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
}

DAT_RETURN dcm_locate(const char *name, const char *parameter, const void *owner,
		      struct device_key *key)
{
	struct netif_parameter words;
	struct port_key port;
	struct netif netif;

	memset(&port, 0, sizeof(port));
	port.owner = owner;
	if (!netif_lookup(parameter, NETIF_RDMA, &netif))
		port.ip_address = netif.address;
	else if (netif.shortage)
		return no_device(netif.shortage, name);
	netif_parameter_parse(parameter, &words);
	port.number = (uint8_t)words.port;
	snprintf(port.device, sizeof(port.device), "%.*s", RDMA_DEVICE_NAME_SIZE - 1, words.name);
	memcpy(key, &port, sizeof(port));
	return DAT_SUCCESS;
}

/* A RoCE port lists an address once for each version. rdma_cm prefers the second, and so do we. */
static void find_ip_gid(struct dcm_port *port)
{
	const struct transport *transport = &port->transport;
	static const union ibv_gid unused;
	union ibv_gid wanted = { .raw = { [10] = 0xff, 0xff } }, gid;
	int length = MIN(transport->port.gid_tbl_len, UINT8_MAX + 1);

	if (port->ip_address.any.sa_family == AF_INET)
		memcpy(wanted.raw + 12, &port->ip_address.v4.sin_addr, 4);
	else
		memcpy(wanted.raw, &port->ip_address.v6.sin6_addr, DCM_GID_SIZE);
	for (int index = 0, gap = 0;
	     index < length && gap < GID_GAP && port->ip_gid.kind != GID_ROCE_V2; index++) {
		if (ibv_query_gid(transport->verbs, transport->port_number, index, &gid))
			gid = unused;
		gap = memcmp(gid.raw, unused.raw, DCM_GID_SIZE) ? 0 : gap + 1;
		if (memcmp(gid.raw, wanted.raw, DCM_GID_SIZE) != 0)
			continue;
		port->ip_gid_index = (uint8_t)index;
		port->ip_gid.kind =
			rdma_gid_is_roce_v2(ibv_get_device_name(transport->verbs->device),
					    transport->port_number, port->ip_gid_index)
				? GID_ROCE_V2
				: GID_ROCE_V1;
		memcpy(port->ip_gid.gid, gid.raw, DCM_GID_SIZE);
	}
}

void dcm_read_gids(struct transport *transport)
{
	struct dcm_port *port = dcm_of(transport);
	union ibv_gid gid;

	if (!ibv_query_gid(transport->verbs, transport->port_number, 0, &gid))
		memcpy(port->gid, gid.raw, DCM_GID_SIZE);
	port->ip_gid = (struct ip_gid){ GID_NONE };
	if (port->ip_address.any.sa_family && transport->port.link_layer == IBV_LINK_LAYER_ETHERNET)
		find_ip_gid(port);
}

/* OFA takes the first partition, in which two limited members cannot talk to each other. */
static DAT_RETURN avoid_limited_partition(struct transport *transport)
{
	if (transport->pkey || transport->port.link_layer == IBV_LINK_LAYER_ETHERNET)
		return DAT_SUCCESS;
	for (int index = 0; index < transport->port.pkey_tbl_len; index++) {
		__be16 entry;

		if (ibv_query_pkey(transport->verbs, transport->port_number, index, &entry) ||
		    be16toh(entry) <= FULL_MEMBER)
			continue;
		if (!index)
			break;
		transport->pkey = be16toh(entry);
		return port_read(transport);
	}
	return DAT_SUCCESS;
}

static DAT_RETURN open_device(struct transport *transport, struct ibv_device *device,
			      struct transport_info *info)
{
	struct ibv_port_attr attr;
	int error = transport->port_number ? 0 : query_port(device, &transport->port_number, &attr);

	if (error)
		return system_failure(error, DAT_RESOURCE_DEVICE, "query the RDMA device");
	transport->pkey = (uint16_t)setting(SETTING_IB_PKEY);
	transport->qkey = DCM_QKEY;
	return verbs_open(transport, device, info);
}

DAT_RETURN dcm_open(struct dcm_port *port, const struct device_key *key,
		    struct transport_info *info)
{
	struct transport *transport = &port->transport;
	struct ibv_device **list, *device;
	struct port_key wanted;
	DAT_RETURN ret;

	memcpy(&wanted, key, sizeof(wanted));
	transport->port_number = wanted.number;
	device = find_device(wanted.device, &list);
	ret = device ? open_device(transport, device, info) : no_device(errno, wanted.device);
	free_list(list);
	if (ret)
		return ret;
	/* An MPI uses whatever opens. */
	if (info->port_down) {
		log_once(LOG_CLASS_WARNING,
			 "port %u of %s is down; check the cable and any subnet manager",
			 transport->port_number, info->device_name);
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE);
	}
	port->ip_address = wanted.ip_address;
	dcm_read_gids(transport);
	info->private_data_max = DCM_DATA_MAX;
	return avoid_limited_partition(transport);
}
