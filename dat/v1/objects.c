/* The control calls whose arguments, structures or masks differ between the versions. */
#include <string.h>

#include "dat/common/for_v1.h"
#include "dat/common/log.h"
#include "dat/v1/layouts.h"
#include "dat/v1/v1.h"

enum {
	V1_MAJOR = 1,
	V1_MINOR = 2,
	V1_SRQ_OPERATIONAL = 0,
	V1_SRQ_ERROR = 1,
	V1_CNO_FIELD_ALL = 3,
};

static __attribute__((constructor)) void choose_log_settings(void)
{
	settings_use_dat_dbg();
}

/* Where 2.0 added bits to a mask, @first_added and up to @first_moved, the later ones moved up. */
static DAT_UINT64 open_gap(DAT_UINT64 mask, DAT_UINT64 first_added, DAT_UINT64 first_moved)
{
	DAT_UINT64 unmoved = mask & (first_added - 1);

	return unmoved | (mask - unmoved) * (first_moved / first_added);
}

EXPORT_AS(v1_ia_openv, "dat_ia_openv", DAT_NAME_PTR name, DAT_COUNT async_evd_qlen,
	  DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia, DAT_UINT32 major, DAT_UINT32 minor,
	  DAT_BOOLEAN thread_safe)
{
	/* DAT 1.1 laid its structures out differently again. */
	if (major != V1_MAJOR || minor != V1_MINOR) {
		log_once(LOG_CLASS_WARNING,
			 "the program asks for DAT %u.%u, but libdat is 1.2 (libdat2 is 2.0)",
			 major, minor);
		return v1_failure(failure(DAT_PROVIDER_NOT_FOUND, major != V1_MAJOR
									  ? DAT_MAJOR_NOT_FOUND
									  : DAT_MINOR_NOT_FOUND));
	}
	return v1_status(redapl_ia_open_for_v1(name, async_evd_qlen, async_evd, ia, thread_safe));
}

EXPORT_AS(v1_registry_list_providers, "dat_registry_list_providers", DAT_COUNT capacity,
	  DAT_COUNT *count, DAT_PROVIDER_INFO *list[])
{
	return v1_status(redapl_list_providers_for_v1(capacity, count, list));
}

static void limit_segments(DAT_COUNT *count)
{
	if (*count > V1_MAX_SEGMENTS)
		*count = V1_MAX_SEGMENTS;
}

static void ia_attr_to_v1(const DAT_IA_ATTR *from, struct v1_ia_attr *to)
{
	IA_ATTR_MEMBERS(COPY, WIDEN)
	limit_segments(&to->max_iov_segments_per_dto);
	limit_segments(&to->max_iov_segments_per_rdma_read);
	limit_segments(&to->max_iov_segments_per_rdma_write);
}

static void provider_attr_to_v1(DAT_PROVIDER_ATTR *from, struct v1_provider_attr *to)
{
	from->dapl_version_major = V1_MAJOR;
	from->dapl_version_minor = V1_MINOR;
	from->completion_flags_supported &= ~(unsigned int)DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG;
	memcpy(to->as_in_2_0, from, sizeof(to->as_in_2_0));
	to->num_provider_specific_attr = from->num_provider_specific_attr;
	to->provider_specific_attr = from->provider_specific_attr;
}

EXPORT(ia_query, DAT_IA_HANDLE ia, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
       struct v1_ia_attr *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
       struct v1_provider_attr *provider_attr)
{
	DAT_IA_ATTR adapter = { 0 };
	DAT_PROVIDER_ATTR provider = { 0 };
	DAT_RETURN status;

	ia_mask =
		open_gap(ia_mask, DAT_IA_FIELD_IA_ZB_SUPPORTED, DAT_IA_FIELD_IA_NUM_TRANSPORT_ATTR);
	provider_mask =
		open_gap(provider_mask, DAT_PROVIDER_FIELD_RDMA_READ_LMR_RMR_CONTEXT_EXPOSURE,
			 DAT_PROVIDER_FIELD_NUM_PROVIDER_SPECIFIC_ATTR);
	status = v2_ia_query(ia, async_evd, ia_mask, ia_attr ? &adapter : NULL, provider_mask,
			     provider_attr ? &provider : NULL);
	if (status == DAT_SUCCESS && ia_attr)
		ia_attr_to_v1(&adapter, ia_attr);
	if (status == DAT_SUCCESS && provider_attr)
		provider_attr_to_v1(&provider, provider_attr);
	return v1_status(status);
}

EXPORT(lmr_create, DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region,
       DAT_VLEN length, DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS privileges, DAT_LMR_HANDLE *lmr,
       DAT_LMR_CONTEXT *lmr_context, DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *registered_size,
       DAT_VADDR *registered_address)
{
	DAT_RETURN status =
		v2_lmr_create(ia, type, region, length, pz, privileges, DAT_VA_TYPE_VA, lmr,
			      lmr_context, rmr_context, registered_size, registered_address);

	return v1_status_without(status, 7, 0);
}

EXPORT(lmr_query, DAT_LMR_HANDLE lmr, DAT_UINT32 mask, struct v1_lmr_param *to)
{
	DAT_LMR_PARAM *from = &(DAT_LMR_PARAM){ 0 };
	DAT_UINT64 moved = open_gap(mask, DAT_LMR_FIELD_VA_TYPE, DAT_LMR_FIELD_LMR_CONTEXT);
	DAT_RETURN status = v2_lmr_query(lmr, (DAT_LMR_PARAM_MASK)moved, to ? from : NULL);

	if (status == DAT_SUCCESS && to) {
		LMR_PARAM_MEMBERS(COPY)
	}
	return v1_status(status);
}

EXPORT(rmr_query, DAT_RMR_HANDLE rmr, DAT_RMR_PARAM_MASK mask, struct v1_rmr_param *param)
{
	DAT_RMR_PARAM from = { 0 };
	DAT_RETURN status = v2_rmr_query(rmr, mask, param ? &from : NULL);

	if (status == DAT_SUCCESS && param)
		*param = (struct v1_rmr_param){
			.ia_handle = from.ia_handle,
			.pz_handle = from.pz_handle,
			.lmr_triplet.key = from.lmr_triplet.lmr_context,
			.lmr_triplet.address = from.lmr_triplet.virtual_address,
			.lmr_triplet.length = from.lmr_triplet.segment_length,
			.mem_priv = from.mem_priv,
			.rmr_context = from.rmr_context,
		};
	return v1_status(status);
}

EXPORT(cno_query, DAT_CNO_HANDLE cno, DAT_UINT32 mask, struct v1_cno_param *param)
{
	DAT_CNO_PARAM from = { 0 };
	DAT_RETURN status;

	if (mask > V1_CNO_FIELD_ALL)
		return v1_failure(bad_argument(2));
	status = v2_cno_query(cno, mask ? DAT_CNO_FIELD_ALL : 0, param ? &from : NULL);
	if (status == DAT_SUCCESS && param) {
		param->ia_handle = from.ia_handle;
		param->agent = from.proxy_type == DAT_PROXY_TYPE_AGENT
				       ? from.proxy.agent
				       : DAT_OS_WAIT_PROXY_AGENT_NULL;
	}
	return v1_status(status);
}

static const DAT_EP_ATTR *ep_attr_to_v2(const struct v1_ep_attr *from, DAT_EP_ATTR *to)
{
	if (!from)
		return NULL;
	EP_ATTR_MEMBERS(COPY, NARROW)
	return to;
}

static void ep_attr_to_v1(const DAT_EP_ATTR *from, struct v1_ep_attr *to)
{
	EP_ATTR_MEMBERS(COPY, WIDEN)
}

static DAT_EP_STATE ep_state_to_v1(DAT_EP_STATE state)
{
	return state >= DAT_EP_STATE_CONNECTED_SINGLE_PATH ? DAT_EP_STATE_CONNECTED : state;
}

/* The bits move up into one that 1.2 left free, and which MVAPICH2 sets. Those of ep_attr stay. */
static DAT_EP_PARAM_MASK ep_mask_to_v2(DAT_EP_PARAM_MASK mask)
{
	DAT_EP_PARAM_MASK below = mask & (DAT_EP_FIELD_SRQ_HANDLE - 1);

	return open_gap(below, DAT_EP_FIELD_COMM, DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR) |
	       ((mask - below) & ~DAT_EP_FIELD_SRQ_HANDLE);
}

EXPORT(ep_create, DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
       DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd, const struct v1_ep_attr *attr,
       DAT_EP_HANDLE *ep)
{
	DAT_EP_ATTR converted;

	return v1_status(v2_ep_create(ia, pz, recv_evd, request_evd, connect_evd,
				      ep_attr_to_v2(attr, &converted), ep));
}

EXPORT(ep_create_with_srq, DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
       DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq,
       const struct v1_ep_attr *attr, DAT_EP_HANDLE *ep)
{
	DAT_EP_ATTR converted;

	return v1_status(v2_ep_create_with_srq(ia, pz, recv_evd, request_evd, connect_evd, srq,
					       ep_attr_to_v2(attr, &converted), ep));
}

EXPORT(ep_query, DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, struct v1_ep_param *to)
{
	DAT_EP_PARAM *from = &(DAT_EP_PARAM){ 0 };
	DAT_RETURN status = v2_ep_query(ep, ep_mask_to_v2(mask), to ? from : NULL);

	if (status == DAT_SUCCESS && to) {
		EP_PARAM_MEMBERS(COPY)
		to->ep_state = ep_state_to_v1(from->ep_state);
		ep_attr_to_v1(&from->ep_attr, &to->ep_attr);
	}
	return v1_status(status);
}

EXPORT(ep_modify, DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, const struct v1_ep_param *from)
{
	DAT_EP_PARAM *to = &(DAT_EP_PARAM){ 0 };

	if (from) {
		EP_PARAM_MEMBERS(COPY)
		ep_attr_to_v2(&from->ep_attr, &to->ep_attr);
	}
	return v1_status(v2_ep_modify(ep, ep_mask_to_v2(mask), from ? to : NULL));
}

EXPORT(ep_get_status, DAT_EP_HANDLE ep, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
       DAT_BOOLEAN *request_idle)
{
	DAT_RETURN status = v2_ep_get_status(ep, state, recv_idle, request_idle);

	if (status == DAT_SUCCESS && state)
		*state = ep_state_to_v1(*state);
	return v1_status(status);
}

EXPORT(srq_query, DAT_SRQ_HANDLE srq, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	DAT_RETURN status = v2_srq_query(srq, mask, param);

	if (status == DAT_SUCCESS && param)
		param->srq_state = (DAT_SRQ_STATE)(param->srq_state == DAT_SRQ_STATE_OPERATIONAL
							   ? V1_SRQ_OPERATIONAL
							   : V1_SRQ_ERROR);
	return v1_status(status);
}

EXPORT(cr_reject, DAT_CR_HANDLE cr)
{
	return v1_status(v2_cr_reject(cr, 0, NULL));
}

/*
 * A 1.2 provider cannot sit under a 2.0 registry. But OFA's 2.0 providers name no symbol version,
 * and so arrive here in a program that is linked with this library.
 */
static DAT_RETURN pass_provider(DAT_RETURN (*call)(const DAT_PROVIDER *, const DAT_PROVIDER_INFO *),
				const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	if (info && info->dapl_version_major != DAT_VERSION_MAJOR)
		return not_supported();
	return v1_status(call(provider, info));
}

EXPORT(registry_add_provider, const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	return pass_provider(v2_registry_add_provider, provider, info);
}

EXPORT(registry_remove_provider, const DAT_PROVIDER *provider, const DAT_PROVIDER_INFO *info)
{
	return pass_provider(v2_registry_remove_provider, provider, info);
}

IMPORT_AS(v2_get_ia_handle, "dats_get_ia_handle", DAT_RETURN(DAT_IA_HANDLE, DAT_IA_HANDLE *));
EXPORT_AS(v1_get_ia_handle, "dats_get_ia_handle", DAT_IA_HANDLE handle, DAT_IA_HANDLE *ia)
{
	return v1_status(v2_get_ia_handle(handle, ia));
}
