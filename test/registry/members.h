/*
 * Spells out structures and masks by name. Compiled against each version's headers in turn, it
 * gives the same text only if libdat put every member and bit in its place.
 */
#ifndef REDAPL_TEST_MEMBERS_H
#define REDAPL_TEST_MEMBERS_H

#include <dat2/udat.h>
#include <string.h>

static char members_text[4096];

static inline void add_member(const char *name, unsigned long long value)
{
	size_t length = strlen(members_text);

	snprintf(members_text + length, sizeof(members_text) - length, "%s=%llx ", name, value);
}

struct named_bit {
	const char *name;
	DAT_UINT64 bit;
};

#define M(member) add_member(#member, (unsigned long long)s->member);
#define SPELL(function, type, members)                                                             \
	static inline const char *function(const type *s)                                          \
	{                                                                                          \
		members_text[0] = '\0';                                                            \
		members return members_text;                                                       \
	}
#define B(bit) { #bit, bit },

/* clang-format off */
SPELL(spell_ia_attr, DAT_IA_ATTR,
	M(adapter_name[255]) M(vendor_name[255]) M(hardware_version_major)
	M(hardware_version_minor) M(firmware_version_major) M(firmware_version_minor)
	M(ia_address_ptr) M(max_eps) M(max_dto_per_ep) M(max_rdma_read_per_ep_in)
	M(max_rdma_read_per_ep_out) M(max_evds) M(max_evd_qlen) M(max_iov_segments_per_dto)
	M(max_lmrs) M(max_lmr_block_size) M(max_lmr_virtual_address) M(max_pzs) M(max_message_size)
	M(max_rdma_size) M(max_rmrs) M(max_rmr_target_address) M(max_srqs) M(max_ep_per_srq)
	M(max_recv_per_srq) M(max_iov_segments_per_rdma_read) M(max_iov_segments_per_rdma_write)
	M(max_rdma_read_in) M(max_rdma_read_out) M(max_rdma_read_per_ep_in_guaranteed)
	M(max_rdma_read_per_ep_out_guaranteed) M(num_transport_attr) M(transport_attr)
	M(num_vendor_attr) M(vendor_attr))

SPELL(spell_provider_attr, DAT_PROVIDER_ATTR,
	M(provider_name[255]) M(provider_version_major) M(provider_version_minor)
	M(lmr_mem_types_supported) M(iov_ownership_on_return) M(dat_qos_supported)
	M(completion_flags_supported) M(is_thread_safe) M(max_private_data_size)
	M(supports_multipath) M(ep_creator) M(pz_support) M(optimal_buffer_alignment)
	M(evd_stream_merging_supported[5][5]) M(srq_supported) M(srq_watermarks_supported)
	M(srq_ep_pz_difference_supported) M(srq_info_supported) M(ep_recv_info_supported)
	M(lmr_sync_req) M(dto_async_return_guaranteed) M(rdma_write_for_rdma_read_req)
	M(num_provider_specific_attr) M(provider_specific_attr))

SPELL(spell_ep_attr, DAT_EP_ATTR,
	M(service_type) M(max_message_size) M(max_rdma_size) M(qos) M(recv_completion_flags)
	M(request_completion_flags) M(max_recv_dtos) M(max_request_dtos) M(max_recv_iov)
	M(max_request_iov) M(max_rdma_read_in) M(max_rdma_read_out) M(srq_soft_hw)
	M(max_rdma_read_iov) M(max_rdma_write_iov) M(ep_transport_specific_count)
	M(ep_transport_specific) M(ep_provider_specific_count) M(ep_provider_specific))

SPELL(spell_ep_param, DAT_EP_PARAM,
	spell_ep_attr(&s->ep_attr);
	M(ia_handle) M(ep_state) M(local_ia_address_ptr) M(local_port_qual)
	M(remote_ia_address_ptr) M(remote_port_qual) M(pz_handle) M(recv_evd_handle)
	M(request_evd_handle) M(connect_evd_handle) M(srq_handle))

SPELL(spell_lmr_param, DAT_LMR_PARAM,
	M(ia_handle) M(mem_type) M(region_desc.for_va)
	M(region_desc.for_shared_memory.shared_memory_id) M(length) M(pz_handle) M(mem_priv)
	M(lmr_context) M(rmr_context) M(registered_size) M(registered_address))

SPELL(spell_rmr_param, DAT_RMR_PARAM,
	M(ia_handle) M(pz_handle) M(lmr_triplet.virtual_address) M(lmr_triplet.segment_length)
	M(lmr_triplet.lmr_context) M(mem_priv) M(rmr_context))

/* In 1.2's order: the bits on either side of each place where the versions part. */
static const struct named_bit ia_bits[] __attribute__((unused)) = {
	B(DAT_IA_FIELD_IA_ADAPTER_NAME) B(DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_OUT_GUARANTEED)
	B(DAT_IA_FIELD_IA_NUM_TRANSPORT_ATTR) B(DAT_IA_FIELD_IA_TRANSPORT_ATTR)
	B(DAT_IA_FIELD_IA_NUM_VENDOR_ATTR) B(DAT_IA_FIELD_IA_VENDOR_ATTR)
	{ NULL, 0 }
};

static const struct named_bit provider_bits[] __attribute__((unused)) = {
	B(DAT_PROVIDER_FIELD_PROVIDER_NAME) B(DAT_PROVIDER_FIELD_RDMA_WRITE_FOR_RDMA_READ_REQ)
	B(DAT_PROVIDER_FIELD_NUM_PROVIDER_SPECIFIC_ATTR)
	B(DAT_PROVIDER_FIELD_PROVIDER_SPECIFIC_ATTR)
	{ NULL, 0 }
};

static const struct named_bit ep_bits[] __attribute__((unused)) = {
	B(DAT_EP_FIELD_IA_HANDLE) B(DAT_EP_FIELD_EP_STATE) B(DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR)
	B(DAT_EP_FIELD_LOCAL_PORT_QUAL) B(DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR)
	B(DAT_EP_FIELD_REMOTE_PORT_QUAL) B(DAT_EP_FIELD_PZ_HANDLE) B(DAT_EP_FIELD_RECV_EVD_HANDLE)
	B(DAT_EP_FIELD_REQUEST_EVD_HANDLE) B(DAT_EP_FIELD_CONNECT_EVD_HANDLE)
	B(DAT_EP_FIELD_SRQ_HANDLE) B(DAT_EP_FIELD_EP_ATTR_SERVICE_TYPE)
	B(DAT_EP_FIELD_EP_ATTR_PROVIDER_SPECIFIC_ATTR)
	{ NULL, 0 }
};

static const struct named_bit lmr_bits[] __attribute__((unused)) = {
	B(DAT_LMR_FIELD_IA_HANDLE) B(DAT_LMR_FIELD_MEM_PRIV) B(DAT_LMR_FIELD_LMR_CONTEXT)
	B(DAT_LMR_FIELD_RMR_CONTEXT) B(DAT_LMR_FIELD_REGISTERED_SIZE)
	B(DAT_LMR_FIELD_REGISTERED_ADDRESS)
	{ NULL, 0 }
};

static const struct named_bit rmr_bits[] __attribute__((unused)) = {
	B(DAT_RMR_FIELD_IA_HANDLE) B(DAT_RMR_FIELD_RMR_CONTEXT)
	{ NULL, 0 }
};
/* clang-format on */

#endif
