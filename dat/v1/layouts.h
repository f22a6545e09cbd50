/* The structures that DAT 1.2 lays out differently, in terms of the 2.0 headers. */
#ifndef REDAPL_V1_LAYOUTS_H
#define REDAPL_V1_LAYOUTS_H

#include <dat2/udat.h>

/* One post converts at most this many segments, on the stack. dat_ia_query() claims no more. */
#define V1_MAX_SEGMENTS 256

/* Both DAT_LMR_TRIPLET and DAT_RMR_TRIPLET. */
struct v1_triplet {
	DAT_UINT32 key;
	DAT_UINT32 pad;
	DAT_VADDR address;
	DAT_VLEN length;
};

struct v1_event {
	DAT_EVENT_NUMBER event_number;
	DAT_EVD_HANDLE evd_handle;
	union {
		struct {
			DAT_EP_HANDLE ep_handle;
			DAT_DTO_COOKIE user_cookie;
			DAT_DTO_COMPLETION_STATUS status;
			DAT_VLEN transfered_length;
		} dto;
		/* The other kinds begin as in 2.0. */
		unsigned char other[offsetof(DAT_CR_ARRIVAL_EVENT_DATA, truncate_flag)];
	} data;
};

/*
 * For the larger structures, each member is named once, in order. A list is expanded to declare the
 * 1.2 structure and again to copy it. SAME members keep their type; WIDE ones have 64 bits in 1.2.
 */
/* clang-format off */
#define IA_ATTR_MEMBERS(SAME, WIDE) \
	SAME(adapter_name) SAME(vendor_name) \
	SAME(hardware_version_major) SAME(hardware_version_minor) \
	SAME(firmware_version_major) SAME(firmware_version_minor) \
	SAME(ia_address_ptr) SAME(max_eps) SAME(max_dto_per_ep) \
	SAME(max_rdma_read_per_ep_in) SAME(max_rdma_read_per_ep_out) \
	SAME(max_evds) SAME(max_evd_qlen) SAME(max_iov_segments_per_dto) \
	SAME(max_lmrs) WIDE(max_lmr_block_size) SAME(max_lmr_virtual_address) SAME(max_pzs) \
	WIDE(max_message_size) WIDE(max_rdma_size) SAME(max_rmrs) SAME(max_rmr_target_address) \
	SAME(max_srqs) SAME(max_ep_per_srq) SAME(max_recv_per_srq) \
	SAME(max_iov_segments_per_rdma_read) SAME(max_iov_segments_per_rdma_write) \
	SAME(max_rdma_read_in) SAME(max_rdma_read_out) \
	SAME(max_rdma_read_per_ep_in_guaranteed) SAME(max_rdma_read_per_ep_out_guaranteed) \
	SAME(num_transport_attr) SAME(transport_attr) SAME(num_vendor_attr) SAME(vendor_attr)

#define EP_ATTR_MEMBERS(SAME, WIDE) \
	SAME(service_type) WIDE(max_message_size) WIDE(max_rdma_size) SAME(qos) \
	SAME(recv_completion_flags) SAME(request_completion_flags) \
	SAME(max_recv_dtos) SAME(max_request_dtos) SAME(max_recv_iov) SAME(max_request_iov) \
	SAME(max_rdma_read_in) SAME(max_rdma_read_out) SAME(srq_soft_hw) \
	SAME(max_rdma_read_iov) SAME(max_rdma_write_iov) \
	SAME(ep_transport_specific_count) SAME(ep_transport_specific) \
	SAME(ep_provider_specific_count) SAME(ep_provider_specific)

#define EP_PARAM_MEMBERS(SAME) \
	SAME(ia_handle) SAME(ep_state) SAME(local_ia_address_ptr) SAME(local_port_qual) \
	SAME(remote_ia_address_ptr) SAME(remote_port_qual) SAME(pz_handle) \
	SAME(recv_evd_handle) SAME(request_evd_handle) SAME(connect_evd_handle) SAME(srq_handle)

#define LMR_PARAM_MEMBERS(SAME) \
	SAME(ia_handle) SAME(mem_type) SAME(region_desc) SAME(length) SAME(pz_handle) \
	SAME(mem_priv) SAME(lmr_context) SAME(rmr_context) \
	SAME(registered_size) SAME(registered_address)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names being declared
#define DECLARE_WIDE(member)	  DAT_VLEN member;
#define DECLARE_IA_ATTR(member)	  __typeof__(((DAT_IA_ATTR *)0)->member) member;
#define DECLARE_EP_ATTR(member)	  __typeof__(((DAT_EP_ATTR *)0)->member) member;
#define DECLARE_EP_PARAM(member)  __typeof__(((DAT_EP_PARAM *)0)->member) member;
#define DECLARE_LMR_PARAM(member) __typeof__(((DAT_LMR_PARAM *)0)->member) member;
// NOLINTEND(bugprone-macro-parentheses)

/* These copy between two pointers that are called "to" and "from". */
#define COPY(member)   memcpy(&to->member, &from->member, sizeof(to->member));
#define WIDEN(member)  to->member = from->member;
#define NARROW(member) to->member = saturate(from->member);

struct v1_ia_attr {
	IA_ATTR_MEMBERS(DECLARE_IA_ATTR, DECLARE_WIDE)
};

struct v1_ep_attr {
	EP_ATTR_MEMBERS(DECLARE_EP_ATTR, DECLARE_WIDE)
};

struct v1_ep_param {
	EP_PARAM_MEMBERS(DECLARE_EP_PARAM)
	struct v1_ep_attr ep_attr;
};

struct v1_lmr_param {
	LMR_PARAM_MEMBERS(DECLARE_LMR_PARAM)
};
/* clang-format on */

struct v1_provider_attr {
	unsigned char as_in_2_0[offsetof(DAT_PROVIDER_ATTR, rdma_read_lmr_rmr_context_exposure)];
	DAT_COUNT num_provider_specific_attr;
	DAT_NAMED_ATTR *provider_specific_attr;
};

struct v1_rmr_param {
	DAT_IA_HANDLE ia_handle;
	DAT_PZ_HANDLE pz_handle;
	struct v1_triplet lmr_triplet;
	DAT_MEM_PRIV_FLAGS mem_priv;
	DAT_RMR_CONTEXT rmr_context;
};

struct v1_cno_param {
	DAT_IA_HANDLE ia_handle;
	DAT_OS_WAIT_PROXY_AGENT agent;
};

#endif
