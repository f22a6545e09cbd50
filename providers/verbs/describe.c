/* A device's limits and features, in DAT's terms. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dat/common/settings.h"
#include "providers/verbs/describe.h"

/* In a connection request, 255 means "the device's most". */
enum {
	READS_MAX = 254
};

uint32_t mtu_bytes(enum ibv_mtu mtu)
{
	return 128U << mtu;
}

enum ibv_mtu capped_mtu(enum ibv_mtu mtu)
{
	int64_t cap = setting(SETTING_IB_MTU);

	while (cap != SETTING_UNSET && mtu > IBV_MTU_256 && mtu_bytes(mtu) > cap)
		mtu--;
	return mtu;
}

static void describe_versions(const struct transport *transport, DAT_IA_ATTR *attr)
{
	const struct ibv_device_attr *device = &transport->limits;
	char *rest;

	snprintf(attr->vendor_name, sizeof(attr->vendor_name), "%#08x", device->vendor_id);
	attr->hardware_version_major = device->hw_ver;
	attr->firmware_version_major = (DAT_UINT32)strtoul(device->fw_ver, &rest, 10);
	attr->firmware_version_minor = *rest ? (DAT_UINT32)strtoul(rest + 1, NULL, 10) : 0;
}

static void describe_limits(const struct transport *transport, DAT_IA_ATTR *attr)
{
	const struct ibv_device_attr *device = &transport->limits;
	int segments = MIN(device->max_sge, SEGMENTS_MAX);
	int reads_in = MIN(device->max_qp_rd_atom, READS_MAX);
	int reads_out = MIN(device->max_qp_init_rd_atom, READS_MAX);

	attr->max_eps = attr->max_ep_per_srq = device->max_qp;
	attr->max_dto_per_ep = device->max_qp_wr - 1; /* one is for the drain WR */
	attr->max_rdma_read_per_ep_in = reads_in;
	attr->max_rdma_read_per_ep_out = reads_out;
	attr->max_rdma_read_in = device->max_res_rd_atom;
	attr->max_rdma_read_out = (DAT_COUNT)MIN((int64_t)reads_out * device->max_qp, INT_MAX);
	attr->max_rdma_read_per_ep_in_guaranteed =
		(int64_t)reads_in * device->max_qp <= device->max_res_rd_atom;
	attr->max_rdma_read_per_ep_out_guaranteed = DAT_TRUE;
	attr->max_evds = device->max_cq;
	attr->max_evd_qlen = device->max_cqe;
	attr->max_iov_segments_per_dto = attr->max_iov_segments_per_rdma_write = segments;
	attr->max_iov_segments_per_rdma_read =
		device->max_sge_rd ? MIN(device->max_sge_rd, segments) : segments;
	attr->max_lmrs = device->max_mr;
	attr->max_lmr_block_size = (DAT_SEG_LENGTH)MIN(device->max_mr_size, UINT32_MAX);
	attr->max_lmr_virtual_address = attr->max_rmr_target_address = UINTPTR_MAX;
	attr->max_pzs = device->max_pd;
	attr->max_message_size = attr->max_rdma_size = transport->port.max_msg_sz;
	attr->max_srqs = device->max_srq;
	attr->max_recv_per_srq = device->max_srq_wr;
}

static const char *fabric(const struct transport *transport)
{
	if (transport->iwarp)
		return "iWARP";
	return transport->port.link_layer == IBV_LINK_LAYER_ETHERNET ? "RoCE" : "InfiniBand";
}

static void describe_port(const struct transport *transport, struct transport_info *info)
{
	union ibv_gid gid;

	memcpy(info->node_guid, &transport->limits.node_guid, sizeof(info->node_guid));
	if (!ibv_query_gid(transport->verbs, transport->port_number, 0, &gid))
		memcpy(info->first_gid, gid.raw, sizeof(info->first_gid));
	info->port_number = transport->port_number;
	info->port_down = transport->port.state < IBV_PORT_ACTIVE;
}

void describe_device(const struct transport *transport, struct transport_info *info)
{
	const struct ibv_device_attr *device = &transport->limits;

	describe_versions(transport, &info->limits);
	describe_limits(transport, &info->limits);
	describe_port(transport, info);
	snprintf(info->device_name, sizeof(info->device_name), "%s",
		 ibv_get_device_name(transport->verbs->device));
	info->fabric = fabric(transport);
	info->mtu = mtu_bytes(capped_mtu(transport->port.active_mtu));
	/* mlx4 gives no count of its windows, which share a table with its regions. */
	if (info->pz_windows || info->ep_windows)
		info->limits.max_rmrs = device->max_mw ? device->max_mw : device->max_mr;
	info->atomics = device->atomic_cap != IBV_ATOMIC_NONE;
	/* Verbs cannot say whether an iWARP device has RFC 7306. */
	info->immediate_data = !transport->iwarp;
	info->srq_resize = device->device_cap_flags & IBV_DEVICE_SRQ_RESIZE;
	info->read_sink_needs_remote_write = transport->iwarp;
	info->needs_signals = transport->iwarp || transport->quirks.fails_empty_writes;
	info->needs_probes = !transport->quirks.fails_empty_writes;
	info->pins_memory = info->has_device_qps = true;
}
