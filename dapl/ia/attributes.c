/* What an IA says of its device and its provider. */
#include <stdio.h>
#include <string.h>

#include "dapl/ia/adapter.h"
#include "dapl/ia/attributes.h"
#include "dapl/object/ia.h"
#include "dapl/transfer/ep.h"
#include "dat/common/provider_name.h"
#include "dat/common/settings.h"

#define MERGES_WITH_ALL                                                                            \
	{                                                                                          \
		DAT_TRUE, DAT_TRUE, DAT_TRUE, DAT_TRUE, DAT_TRUE, DAT_TRUE                         \
	}

static const DAT_PROVIDER_ATTR on_every_device = {
	.provider_version_major = REDAPL_VERSION_MAJOR,
	.provider_version_minor = REDAPL_VERSION_MINOR,
	.dapl_version_major = DAT_VERSION_MAJOR,
	.dapl_version_minor = DAT_VERSION_MINOR,
	.lmr_mem_types_supported =
		DAT_MEM_TYPE_VIRTUAL | DAT_MEM_TYPE_LMR | DAT_MEM_TYPE_SHARED_VIRTUAL,
	.iov_ownership_on_return = DAT_IOV_CONSUMER,
	.dat_qos_supported = DAT_QOS_BEST_EFFORT,
	.completion_flags_supported = (DAT_COMPLETION_FLAGS)ALL_COMPLETION_FLAGS,
	.is_thread_safe = DAT_TRUE,
	.ep_creator = DAT_PSP_CREATES_EP_IFASKED,
	.pz_support = DAT_PZ_UNIQUE,
	.optimal_buffer_alignment = CACHE_LINE,
	.evd_stream_merging_supported = { MERGES_WITH_ALL, MERGES_WITH_ALL, MERGES_WITH_ALL,
					  MERGES_WITH_ALL, MERGES_WITH_ALL, MERGES_WITH_ALL },
	/* DAT writes these three as one hexadecimal digit a feature. */
	.srq_watermarks_supported = 0x111,
	.srq_info_supported = 0x11,
	.ep_recv_info_supported = 0x11,
	.ha_loadbalancing = DAT_HA_LB_NONE,
};

static void name(struct ia *ia, const char *attribute, const char *value)
{
	ia->attributes[ia->attribute_count++] = (DAT_NAMED_ATTR){ attribute, value };
}

/* Some programs look only for the name, so a missing feature is left out. */
static void name_if(struct ia *ia, const char *attribute, bool present)
{
	if (present)
		name(ia, attribute, "TRUE");
}

/* MPIs choose among RDMA adapters by what OFA's providers say of them, so we say the same. */
static bool is_rdma(void)
{
	return transport_identity.is_rdma;
}

/* As sysfs writes a GUID or a GID. @text has five bytes for each two. */
static const char *in_hex_groups(char *text, const uint8_t *bytes, size_t size)
{
	char *end = text;

	for (size_t i = 0; i < size; i += 2)
		end += sprintf(end, "%s%02x%02x", i ? ":" : "", bytes[i], bytes[i + 1]);
	return text;
}

static const char *port_status(const struct ia *ia)
{
	return ia->object.device->port_down ? "DOWN" : "ACTIVE";
}

static void name_port(struct ia *ia)
{
	const struct transport_info *info = &ia->object.device->info;

	snprintf(ia->port_text, sizeof(ia->port_text), "%u", info->port_number);
	name(ia, "DAT_IB_CONNECTIVITY_MODE", "DIRECT");
	name(ia, "DAT_IB_NODE_GUID",
	     in_hex_groups(ia->guid_text, info->node_guid, sizeof(info->node_guid)));
	name(ia, "DAT_IB_GID",
	     in_hex_groups(ia->gid_text, info->first_gid, sizeof(info->first_gid)));
	name(ia, "DAT_IB_PORT_NUMBER", ia->port_text);
	ia->port_status = &ia->attributes[ia->attribute_count];
	name(ia, "DAT_IB_PORT_STATUS", port_status(ia));
}

void ia_name_attributes(struct ia *ia)
{
	const struct transport_info *info = &ia->object.device->info;

	snprintf(ia->mtu_text, sizeof(ia->mtu_text), "%u", info->mtu);
	name(ia, "DAT_IB_PROVIDER_NAME",
	     is_rdma() ? adapter_find(ia->name)->ofa_provider : transport_identity.provider_name);
	name(ia, "DAT_IB_DEVICE_NAME", info->device_name);
	if (is_rdma())
		name_port(ia);
	name(ia, "DAT_IB_TRANSPORT_MTU", ia->mtu_text);
	name(ia, PROVIDER_ATTRIBUTE, transport_identity.provider_name);
	ia->second_address = address_format(&info->second_address);
	if (info->second_address.any.sa_family)
		name(ia, SECOND_ADDRESS_ATTRIBUTE, ia->second_address.text);
	name(ia, "REDAPL_FABRIC", info->fabric);
	name(ia, "DAT_EXTENSION_INTERFACE", "TRUE");
	name(ia, DAT_IB_ATTR_COUNTERS, "TRUE");
	name_if(ia, "DAT_IB_RDMA_READ", info->limits.max_rdma_read_per_ep_out > 0);
	name_if(ia, DAT_IB_ATTR_IMMED_DATA, info->immediate_data);
	name_if(ia, DAT_IB_ATTR_FETCH_AND_ADD, info->atomics);
	name_if(ia, DAT_IB_ATTR_CMP_AND_SWAP, info->atomics);
	name_if(ia, DAT_IB_ATTR_UD, info->datagrams);
	name_if(ia, "REDAPL_SRQ_RESIZE", info->srq_resize);
	name_if(ia, "REDAPL_SOFT_QUEUE_LIMITS", info->sure_depth);
}

static void advertise_sure_queues(const struct transport_info *info, DAT_IA_ATTR *attr)
{
	attr->max_dto_per_ep = MIN(attr->max_dto_per_ep, info->sure_depth);
	attr->max_iov_segments_per_dto = info->sure_segments;
	attr->max_iov_segments_per_rdma_write = info->sure_segments;
	attr->max_iov_segments_per_rdma_read =
		MIN(attr->max_iov_segments_per_rdma_read, info->sure_segments);
}

static void describe_ia(struct ia *ia, DAT_IA_ATTR *attr)
{
	const struct transport_info *info = &ia->object.device->info;
	int64_t depth_cap = setting(SETTING_WR_MAX);

	*attr = info->limits;
	snprintf(attr->adapter_name, sizeof(attr->adapter_name), "%s",
		 is_rdma() ? info->device_name : ia->name);
	attr->ia_address_ptr = &ia->address.any;
	if (info->sure_depth)
		advertise_sure_queues(info, attr);
	if (depth_cap != SETTING_UNSET)
		attr->max_dto_per_ep = (DAT_COUNT)MIN(attr->max_dto_per_ep, depth_cap);
	/* Programs take the InfiniBand extension as a promise of immediate data. */
	attr->extension_supported = info->immediate_data ? DAT_EXTENSION_IB : DAT_EXTENSION_NONE;
	attr->extension_version = DAT_IB_EXTENSION_VERSION;
}

static void describe_provider(struct ia *ia, DAT_PROVIDER_ATTR *attr)
{
	const struct transport_info *info = &ia->object.device->info;

	memcpy(attr, &on_every_device, sizeof(*attr));
	snprintf(attr->provider_name, sizeof(attr->provider_name), "%s",
		 is_rdma() ? ia->name : transport_identity.provider_name);
	/* Another thread may be reading the list, so it is written only when the port has changed.
	 */
	if (ia->port_status && strcmp(ia->port_status->value, port_status(ia)) != 0)
		ia->port_status->value = port_status(ia);
	attr->max_private_data_size = info->private_data_max;
	attr->srq_supported = info->limits.max_srqs > 0;
	attr->rdma_write_for_rdma_read_req = info->read_sink_needs_remote_write;
	attr->rdma_read_lmr_rmr_context_exposure = info->read_sink_needs_remote_write;
	if (info->pz_windows && info->ep_windows)
		attr->rmr_scope_supported = DAT_RMR_SCOPE_ANY;
	else
		attr->rmr_scope_supported = info->ep_windows ? DAT_RMR_SCOPE_EP : DAT_RMR_SCOPE_PZ;
	attr->num_provider_specific_attr = ia->attribute_count;
	attr->provider_specific_attr = ia->attributes;
}

/* Programs read more than their masks ask for, so any mask gets everything. */
DAT_RETURN ia_query(DAT_IA_HANDLE handle, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
		    DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
		    DAT_PROVIDER_ATTR *provider_attr)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);

	if (!ia)
		return bad_handle(IA);
	if (ia_mask & ~DAT_IA_FIELD_ALL)
		return bad_argument(3);
	if (ia_mask && !ia_attr)
		return bad_argument(4);
	if (provider_mask & ~DAT_PROVIDER_FIELD_ALL)
		return bad_argument(5);
	if (provider_mask && !provider_attr)
		return bad_argument(6);
	if (async_evd)
		*async_evd = ia->async_evd;
	if (ia_attr)
		describe_ia(ia, ia_attr);
	if (provider_attr)
		describe_provider(ia, provider_attr);
	return DAT_SUCCESS;
}

/* No adapter stands in for another. */
DAT_RETURN ia_ha_related(DAT_IA_HANDLE handle, DAT_NAME_PTR other, DAT_BOOLEAN *related)
{
	struct ia *ia LOCKED = handle_lock(handle, DAT_HANDLE_TYPE_IA);

	if (!ia)
		return bad_handle(IA);
	if (!other || !related)
		return other ? bad_argument(3) : bad_argument(2);
	*related = DAT_FALSE;
	return DAT_SUCCESS;
}
