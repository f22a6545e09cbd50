/* Opening and closing the device. */
#include "providers/rdmacm/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "dat/common/log.h"
#include "dat/common/shortage.h"
#include "providers/rdmacm/cm.h"
#include "providers/rdmacm/cq.h"

const struct transport_identity transport_identity = { "redapl rdmacm", NETIF_RDMA };

DAT_RETURN set_nonblocking(int fd)
{
	if (fcntl(fd, F_SETFL, O_NONBLOCK))
		return system_failure(errno, DAT_RESOURCE_MEMORY, "set up a descriptor");
	return DAT_SUCCESS;
}

bool await_readable(int fd, uint64_t deadline)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	uint64_t now = time_now();
	struct timespec left = time_to_timespec(deadline - now);

	return now < deadline && ppoll(&readable, 1, &left, NULL) != 0;
}

static void channel_ready(struct watch *watch, uint32_t epoll_events)
{
	(void)epoll_events;
	cm_handle_events(container_of(watch, struct transport, channel_watch));
}

static void async_ready(struct watch *watch, uint32_t epoll_events)
{
	struct transport *transport = container_of(watch, struct transport, async_watch);

	handle_async_events(transport);
	/* The descriptor of a removed device stays ready for ever. */
	if (epoll_events & (EPOLLERR | EPOLLHUP)) {
		loop_unwatch(transport->loop, watch);
		watch->ready = NULL;
		report_device_lost(transport);
	}
}

static DAT_RETURN start_watching(struct transport *transport, struct watch *watch, int fd,
				 void (*ready)(struct watch *watch, uint32_t epoll_events))
{
	DAT_RETURN ret = set_nonblocking(fd);

	watch->fd = fd;
	if (!ret)
		ret = loop_watch(transport->loop, watch, EPOLLIN);
	if (!ret)
		watch->ready = ready;
	return ret;
}

static void anchor_event(struct cm *cm, const struct cm_event *event)
{
	if (event->type == RDMA_CM_EVENT_ADDR_CHANGE)
		core_device_event(cm->transport->device, DEVICE_ADDRESS_CHANGED);
	else if (event->type == RDMA_CM_EVENT_DEVICE_REMOVAL)
		report_device_lost(cm->transport);
}

static DAT_RETURN open_channel(struct transport *transport)
{
	enum {
		DESCRIPTORS_NEEDED = 5 /* the channel, and two for each verbs context */
	};

	/* rdma-core takes a shortage for the absence of devices, and may remember that. */
	if (lacks_descriptors(DESCRIPTORS_NEEDED))
		return system_failure(errno, DAT_RESOURCE_MEMORY, "open the RDMA device");
	transport->channel = rdma_create_event_channel();
	if (!transport->channel && (errno == ENODEV || errno == ENOENT)) {
		log_error("the kernel offers no RDMA connection manager: load the module rdma_ucm");
		return out_of(DEVICE);
	}
	if (!transport->channel)
		return system_failure(errno, DAT_RESOURCE_MEMORY, "open the connection manager");
	return start_watching(transport, &transport->channel_watch, transport->channel->fd,
			      channel_ready);
}

/* In a port space of its own, so that it takes no port that a program may want. */
static DAT_RETURN bind_anchor(struct transport *transport)
{
	DAT_RETURN ret = cm_create(transport, RDMA_PS_IB, anchor_event, NULL, &transport->anchor);
	struct rdma_cm_id *id;
	int error;

	if (ret)
		return ret;
	id = transport->anchor->id;
	error = rdma_bind_addr(id, &transport->address.any) ? errno : 0;
	if (error && error != ENODEV && error != EADDRNOTAVAIL)
		return system_failure(error, DAT_RESOURCE_DEVICE, "bind to the adapter's address");
	if (error || !id->verbs) {
		log_error("no RDMA device has the address %s: see dat-info",
			  address_format(&transport->address).text);
		return failure(DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED);
	}
	transport->port_number = id->port_num;
	return DAT_SUCCESS;
}

static int query_device(struct transport *transport)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT };
	int error = ibv_query_device(transport->verbs, &transport->limits);
	int mask;

	if (!error)
		error = ibv_query_port(transport->verbs, transport->port_number, &transport->port);
	if (!error && rdma_init_qp_attr(transport->anchor->id, &attr, &mask))
		error = errno;
	if (error)
		return error;
	transport->pkey_index = attr.pkey_index;
	transport->iwarp = transport->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
	return 0;
}

/*
 * Soft-iWARP's library mistakes a queue that the kernel maps at offset 0x90000 for a failure, which
 * strikes at about the seventieth QP. A first mapping that reaches past that offset hides it.
 */
static void cover_bad_offset(struct transport *transport)
{
	enum {
		SOFT_IWARP_VENDOR = 0x626d74,
		COVERING_ENTRIES = 32768 /* of 32 bytes */
	};

	if (transport->limits.vendor_id == SOFT_IWARP_VENDOR)
		transport->cover = ibv_create_cq(transport->verbs, COVERING_ENTRIES, NULL, NULL, 0);
}

static DAT_RETURN open_verbs(struct transport *transport)
{
	int error;

	transport->verbs = ibv_open_device(transport->anchor->id->verbs->device);
	if (!transport->verbs)
		return system_failure(errno, DAT_RESOURCE_DEVICE, "open the RDMA device");
	error = query_device(transport);
	if (error)
		return system_failure(error, DAT_RESOURCE_DEVICE, "query the RDMA device");
	cover_bad_offset(transport);
	return start_watching(transport, &transport->async_watch, transport->verbs->async_fd,
			      async_ready);
}

DAT_RETURN transport_open(struct device *device, struct loop *loop, const union address *address,
			  struct transport_info *info, struct transport **result)
{
	struct transport *transport = calloc(1, sizeof(*transport));
	DAT_RETURN ret;

	if (!transport)
		return out_of(MEMORY);
	transport->references = 1;
	transport->device = device;
	transport->loop = loop;
	transport->lock = loop_lock(loop);
	transport->address = *address;
	transport->sweep.expired = cq_sweep;
	list_init(&transport->lingering);
	list_init(&transport->cqs);
	list_init(&transport->jobs);
	/* Before Linux 5.12, a fork would take registered pages from the parent. Later, a no-op. */
	ibv_fork_init();

	ret = open_channel(transport);
	if (!ret)
		ret = bind_anchor(transport);
	if (!ret)
		ret = open_verbs(transport);
	if (ret) {
		transport_close(transport);
		return ret;
	}
	describe_device(transport, info);
	transport->windows = info->pz_windows || info->ep_windows;
	transport->atomics = info->atomics;
	*result = transport;
	return DAT_SUCCESS;
}

void transport_close(struct transport *transport)
{
	cm_end_lingering(transport);
	if (transport->anchor)
		cm_release(transport->anchor);
	if (transport->channel_watch.ready)
		loop_unwatch(transport->loop, &transport->channel_watch);
	if (transport->async_watch.ready)
		loop_unwatch(transport->loop, &transport->async_watch);
	loop_disarm(transport->loop, &transport->sweep);
	transport->device = NULL;
	transport_put(transport);
}

void transport_put(struct transport *transport)
{
	if (--transport->references)
		return;
	if (transport->cover)
		ibv_destroy_cq(transport->cover);
	if (transport->verbs)
		ibv_close_device(transport->verbs);
	if (transport->channel)
		rdma_destroy_event_channel(transport->channel);
	free(transport);
}
