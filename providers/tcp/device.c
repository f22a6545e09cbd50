/* Opening and closing an adapter, and the limits that it states. */
#include "providers/tcp/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "providers/tcp/exit.h"
#include "providers/tcp/linger.h"
#include "providers/tcp/link.h"
#include "providers/tcp/watchdog.h"

enum {
	OBJECTS_MAX = 1 << 20,
	DEPTH_MAX = 1 << 20,
	EVD_LENGTH_MAX = 1 << 22,
};

const struct transport_identity transport_identity = { "redapl tcp", NETIF_ANY };

static const DAT_IA_ATTR limits = {
	.vendor_name = "redapl",
	.max_eps = OBJECTS_MAX,
	.max_dto_per_ep = DEPTH_MAX,
	.max_rdma_read_per_ep_in = READS_MAX,
	.max_rdma_read_per_ep_out = READS_MAX,
	.max_evds = OBJECTS_MAX,
	.max_evd_qlen = EVD_LENGTH_MAX,
	.max_iov_segments_per_dto = PIECES_MAX,
	.max_lmrs = KEYS_MAX / 2,
	.max_lmr_block_size = UINT32_MAX,
	.max_lmr_virtual_address = UINTPTR_MAX,
	.max_pzs = OBJECTS_MAX,
	.max_message_size = MESSAGE_MAX,
	.max_rdma_size = MESSAGE_MAX,
	.max_rmrs = KEYS_MAX / 2,
	.max_rmr_target_address = UINTPTR_MAX,
	.max_srqs = OBJECTS_MAX,
	.max_ep_per_srq = OBJECTS_MAX,
	.max_recv_per_srq = DEPTH_MAX,
	.max_iov_segments_per_rdma_read = PIECES_MAX,
	.max_iov_segments_per_rdma_write = PIECES_MAX,
	.max_rdma_read_in = OBJECTS_MAX * READS_MAX,
	.max_rdma_read_out = OBJECTS_MAX * READS_MAX,
	.max_rdma_read_per_ep_in_guaranteed = DAT_TRUE,
	.max_rdma_read_per_ep_out_guaranteed = DAT_TRUE,
};

static void describe(const struct transport *transport, struct transport_info *info)
{
	info->limits = limits;
	snprintf(info->device_name, sizeof(info->device_name), "%s", transport->interface.name);
	info->fabric = "tcp";
	info->mtu = FRAME_PAYLOAD_MAX;
	info->pz_windows = info->ep_windows = true;
	info->atomics = info->immediate_data = info->srq_resize = true;
}

static DAT_RETURN start(struct transport *transport)
{
	DAT_RETURN ret = engine_open(transport);

	if (ret)
		return ret;
	ret = interface_open(transport);
	if (ret)
		engine_close(transport);
	return ret;
}

DAT_RETURN transport_open(struct device *device, struct loop *loop, const union address *address,
			  struct transport_info *info, struct transport **result)
{
	struct transport *transport = malloc(sizeof(*transport));
	DAT_RETURN ret;

	if (!transport)
		return out_of(MEMORY);
	/* The buffers take no memory until they are used. */
	memset(transport, 0, offsetof(struct transport, batch));
	transport->device = device;
	transport->loop = loop;
	transport->address = *address;
	address_set_port(&transport->address, 0);
	list_init(&transport->lingering);
	lease_init(transport);
	pace_init(transport);
	watchdog_init(transport);
	ret = start(transport);
	if (ret) {
		free(transport);
		return ret;
	}
	exit_remember(transport);
	describe(transport, info);
	info->port_down = transport->interface.state == DEVICE_PORT_DOWN;
	*result = transport;
	return DAT_SUCCESS;
}

void transport_close(struct transport *transport)
{
	exit_forget(transport);
	linger_end_all(transport);
	loop_disarm(transport->loop, &transport->lease.timer);
	loop_disarm(transport->loop, &transport->deferral_timer);
	loop_disarm(transport->loop, &transport->watchdog_timer);
	interface_close(transport);
	engine_close(transport);
	keys_free(&transport->keys);
	free(transport);
}
