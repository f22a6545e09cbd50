/* Opening and closing an adapter, and the limits that it states. */
#include "providers/tcp/progress/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "providers/common/hello.h"
#include "providers/common/ip.h"
#include "providers/tcp/cm/rendezvous.h"
#include "providers/tcp/progress/exit.h"
#include "providers/tcp/rdmap/qp.h"
#include "providers/tcp/stream/linger.h"

enum {
	OBJECTS_MAX = 1 << 20,
	DEPTH_MAX = 1 << 20,
	EVD_LENGTH_MAX = 1 << 22,
};

const struct transport_identity transport_identity = { "redapl tcp", false };

static const DAT_IA_ATTR limits = {
	.vendor_name = "redapl",
	.max_eps = OBJECTS_MAX,
	.max_dto_per_ep = DEPTH_MAX,
	.max_rdma_read_per_ep_in = READS_MAX,
	.max_rdma_read_per_ep_out = READS_MAX,
	.max_evds = OBJECTS_MAX,
	.max_evd_qlen = EVD_LENGTH_MAX,
	.max_iov_segments_per_dto = SGE_MAX,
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
	.max_iov_segments_per_rdma_read = SGE_MAX,
	.max_iov_segments_per_rdma_write = SGE_MAX,
	.max_rdma_read_in = OBJECTS_MAX * READS_MAX,
	.max_rdma_read_out = OBJECTS_MAX * READS_MAX,
	.max_rdma_read_per_ep_in_guaranteed = DAT_TRUE,
	.max_rdma_read_per_ep_out_guaranteed = DAT_TRUE,
};

static void describe(const struct transport *transport, struct transport_info *info)
{
	info->limits = limits;
	snprintf(info->device_name, sizeof(info->device_name), "%s", transport->interface.name);
	info->address = transport->address;
	info->private_data_max = HELLO_DATA_MAX;
	info->fabric = "tcp";
	info->mtu = FRAME_PAYLOAD_MAX;
	info->pz_windows = info->ep_windows = info->shows_progress = true;
	info->atomics = info->immediate_data = info->srq_resize = true;
}

DAT_RETURN transport_locate(const char *name, const char *parameter, struct device_key *key)
{
	return ip_locate(name, parameter, NETIF_ANY, key);
}

DAT_RETURN transport_peer_address(const struct transport *transport, const struct sockaddr *given,
				  union address *peer)
{
	return ip_peer_address(&transport->address, given, peer);
}

DAT_RETURN transport_open(struct device *device, struct loop *loop, const struct device_key *key,
			  struct transport_info *info, struct transport **result)
{
	struct transport *transport = calloc(1, sizeof(*transport));
	DAT_RETURN ret;

	if (!transport)
		return out_of(MEMORY);
	transport->device = device;
	transport->loop = loop;
	transport->address = ip_of_key(key);
	list_init(&transport->qps);
	list_init(&transport->lingering);
	list_init(&transport->rendezvous.offers);
	list_init(&transport->keys.loans.all);
	transport->keys.control = loop_control(loop);
	ret = interface_open(transport);
	if (ret) {
		free(transport);
		return ret;
	}
	transport->exit_hook =
		(struct exit_hook){ .control = loop_control(loop), .run = exit_flush };
	exit_hook_add(&transport->exit_hook);
	describe(transport, info);
	info->port_down = transport->interface.state == DEVICE_PORT_DOWN;
	*result = transport;
	return DAT_SUCCESS;
}

void transport_close(struct transport *transport)
{
	exit_hook_remove(&transport->exit_hook);
	exit_deliver_acks(transport);
	linger_end_all(&transport->lingering);
	rendezvous_close(transport);
	interface_close(transport);
	keys_free(&transport->keys);
	free(transport);
}

DAT_RETURN transport_pd_alloc(struct transport *transport, struct transport_pd **result)
{
	struct transport_pd *pd = malloc(sizeof(*pd));

	if (!pd)
		return out_of(MEMORY);
	pd->keys = &transport->keys;
	*result = pd;
	return DAT_SUCCESS;
}

void transport_pd_free(struct transport_pd *pd)
{
	free(pd);
}
