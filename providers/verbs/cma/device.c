/* Opening and closing an adapter: rdma_cm finds the device that has its address. */
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "dapl/os/clofork.h"
#include "dat/common/log.h"
#include "providers/common/hello.h"
#include "providers/common/ip.h"
#include "providers/verbs/async.h"
#include "providers/verbs/cma/conn.h"
#include "providers/verbs/cma/failover.h"
#include "providers/verbs/cma/handshake.h"
#include "providers/verbs/cma/ud.h"
#include "providers/verbs/device.h"

/* Where their count is in a device's key. */
enum {
	KEY_FAILOVERS = sizeof(union address)
};

const struct transport_identity transport_identity = { "redapl rdmacm", true };

DAT_RETURN transport_locate(const char *name, const char *parameter, struct device_key *key)
{
	unsigned failovers = failover_count();

	memcpy(key->bytes + KEY_FAILOVERS, &failovers, sizeof(failovers));
	return ip_locate(name, parameter, NETIF_RDMA, key);
}

DAT_RETURN transport_peer_address(const struct transport *transport, const struct sockaddr *given,
				  union address *peer)
{
	return ip_peer_address(&cma_of(transport)->address, given, peer);
}

static void channel_ready(struct watch *watch, uint32_t epoll_events)
{
	(void)epoll_events;
	cm_handle_event(&container_of(watch, struct cma_device, channel_watch)->transport);
}

static void bound_id_event(struct cm_id *cm, const struct id_event *event)
{
	if (event->type == RDMA_CM_EVENT_ADDR_CHANGE) {
		note_failover(cm->transport);
		core_device_event(cm->transport->device, DEVICE_ADDRESS_CHANGED);
	} else if (event->type == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		report_device_lost(cm->transport);
	}
}

static DAT_RETURN open_channel(struct transport *transport)
{
	enum {
		DESCRIPTORS_NEEDED = 5 /* the channel, and two for each verbs context */
	};
	struct cma_device *cma = cma_of(transport);
	int fd;

	/* rdma-core takes a shortage for the absence of devices, and may remember that. */
	if (lacks_descriptors(DESCRIPTORS_NEEDED))
		return system_failure(errno, DAT_RESOURCE_MEMORY, "open the RDMA device");
	clofork_begin();
	cma->channel = rdma_create_event_channel();
	fd = cma->channel ? cma->channel->fd : -1;
	if (clofork_end(fd))
		return watch_nonblocking(transport, &cma->channel_watch, fd, EPOLLIN,
					 channel_ready);
	if (errno == ENODEV || errno == ENOENT) {
		log_error("the kernel offers no RDMA connection manager: load the module rdma_ucm");
		return out_of(DEVICE);
	}
	return system_failure(errno, DAT_RESOURCE_MEMORY, "open the connection manager");
}

/* In a port space of its own, so that it takes no port that a program may want. */
static DAT_RETURN bind_address(struct transport *transport)
{
	DAT_RETURN ret = cm_create(transport, RDMA_PS_IB, bound_id_event, NULL,
				   &cma_of(transport)->bound_id);
	struct rdma_cm_id *id;
	int error;

	if (ret)
		return ret;
	id = cma_of(transport)->bound_id->id;
	error = rdma_bind_addr(id, &cma_of(transport)->address.any) ? errno : 0;
	if (error && error != ENODEV && error != EADDRNOTAVAIL)
		return system_failure(error, DAT_RESOURCE_DEVICE, "bind to the adapter's address");
	if (error || !id->verbs) {
		log_error("no RDMA device has the address %s: see dat-info",
			  address_format(&cma_of(transport)->address).text);
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	}
	transport->port_number = id->port_num;
	return DAT_SUCCESS;
}

static DAT_RETURN open_port(struct transport *transport, struct transport_info *info)
{
	struct rdma_cm_id *id = cma_of(transport)->bound_id->id;

	transport->pkey = ntohs(id->route.addr.addr.ibaddr.pkey);
	transport->qkey = RDMA_UDP_QKEY;
	return verbs_open(transport, id->verbs->device, info);
}

static void free_device(struct transport *transport)
{
	if (cma_of(transport)->channel) {
		clofork_forget(cma_of(transport)->channel->fd);
		rdma_destroy_event_channel(cma_of(transport)->channel);
	}
	free(cma_of(transport));
}

DAT_RETURN transport_open(struct device *device, struct loop *loop, const struct device_key *key,
			  struct transport_info *info, struct transport **result)
{
	struct cma_device *cma = calloc(1, sizeof(*cma));
	struct transport *transport;
	DAT_RETURN ret;

	if (!cma)
		return out_of(MEMORY);
	transport = &cma->transport;
	verbs_init(transport, device, loop);
	transport->free = free_device;
	transport->comm_established = conn_comm_established;
	info->address = cma->address = ip_of_key(key);
	memcpy(&cma->failovers, key->bytes + KEY_FAILOVERS, sizeof(cma->failovers));
	list_init(&cma->lingering);

	ret = open_channel(transport);
	if (!ret)
		ret = bind_address(transport);
	if (!ret)
		ret = open_port(transport, info);
	if (ret) {
		transport_close(transport);
		return ret;
	}
	warn_of_lost_settings(transport);
	info->private_data_max = HELLO_DATA_MAX;
	info->datagrams = transport->iwarp ? NULL : &datagram_calls;
	*result = transport;
	return DAT_SUCCESS;
}

void transport_close(struct transport *transport)
{
	cm_end_lingering(transport);
	if (cma_of(transport)->bound_id)
		cm_release(cma_of(transport)->bound_id);
	stop_watching(transport, &cma_of(transport)->channel_watch);
	verbs_close(transport);
}
