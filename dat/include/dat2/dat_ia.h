/* Interface adapters: finding, opening and querying them. */
#ifndef REDAPL_DAT2_DAT_IA_H
#define REDAPL_DAT2_DAT_IA_H

#include <dat2/dat_attribute_masks.h>
#include <dat2/dat_memory.h>

DAT_BEGIN_DECLS

typedef struct dat_provider_info {
	char ia_name[DAT_NAME_MAX_LENGTH];
	DAT_UINT32 dapl_version_major;
	DAT_UINT32 dapl_version_minor;
	DAT_BOOLEAN is_thread_safe;
} DAT_PROVIDER_INFO;

/*
 * Lists the adapters of dat.conf in order, into the structures that @list points to. A @capacity of
 * 0 sets @count to how many there are, and returns DAT_INVALID_PARAMETER.
 */
DAT_RETURN dat_registry_list_providers(DAT_COUNT capacity, DAT_COUNT *count,
				       DAT_PROVIDER_INFO *list[]);

/* Set *@async_evd to DAT_HANDLE_NULL first, and it receives a new EVD for asynchronous errors. */
#define dat_ia_open(name, async_evd_qlen, async_evd, ia)                                           \
	dat_ia_openv((name), (async_evd_qlen), (async_evd), (ia), DAT_VERSION_MAJOR,               \
		     DAT_VERSION_MINOR, DAT_THREADSAFE)

DAT_RETURN dat_ia_openv(DAT_NAME_PTR name, DAT_COUNT async_evd_qlen, DAT_EVD_HANDLE *async_evd,
			DAT_IA_HANDLE *ia, DAT_UINT32 major, DAT_UINT32 minor,
			DAT_BOOLEAN thread_safe);

/* For *@async_evd: going in, "make none, one exists"; coming out, "it is not in this process". */
#define DAT_EVD_ASYNC_EXISTS ((DAT_EVD_HANDLE)1)
#define DAT_EVD_OUT_OF_SCOPE ((DAT_EVD_HANDLE)2)

/* An abrupt close frees all the adapter's objects. A graceful one fails while there are any. */
DAT_RETURN dat_ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags);

#if DAT_VERSION_MAJOR >= 2
typedef enum dat_extension {
	DAT_EXTENSION_NONE,
	DAT_EXTENSION_IB,
	DAT_EXTENSION_IW,
} DAT_EXTENSION;

#define DAT_IB_EXTENSION 1
#define DAT_IW_EXTENSION 2

/* The entry point behind the macros of dat_ib_extensions.h. */
typedef int DAT_EXTENDED_OP;
DAT_RETURN dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP operation, ...);

/* Operations with these bits open and close an adapter. */
#define DAT_OPEN_EXTENSION_BASE	 0x1000
#define DAT_CLOSE_EXTENSION_BASE 0x2000

/* How a provider with several paths spreads its load. */
typedef DAT_UINT32 DAT_HA_LB;
#define DAT_HA_LB_NONE	    ((DAT_HA_LB)0)
#define DAT_HA_LB_INTERCOMM ((DAT_HA_LB)1)
#define DAT_HA_LB_INTRACOMM ((DAT_HA_LB)2)
#endif

/* The device's identity and limits. What the pointers lead to lasts until the adapter closes. */
typedef struct dat_ia_attr {
	char adapter_name[DAT_NAME_MAX_LENGTH];
	char vendor_name[DAT_NAME_MAX_LENGTH];
	DAT_UINT32 hardware_version_major;
	DAT_UINT32 hardware_version_minor;
	DAT_UINT32 firmware_version_major;
	DAT_UINT32 firmware_version_minor;
	DAT_IA_ADDRESS_PTR ia_address_ptr; /* what peers pass to dat_ep_connect() */
	DAT_COUNT max_eps;
	DAT_COUNT max_dto_per_ep;	    /* depth of one queue; a DTO is a posted transfer */
	DAT_COUNT max_rdma_read_per_ep_in;  /* reads in flight that an endpoint can serve */
	DAT_COUNT max_rdma_read_per_ep_out; /* and that it can issue */
	DAT_COUNT max_evds;
	DAT_COUNT max_evd_qlen;
	DAT_COUNT max_iov_segments_per_dto;
	DAT_COUNT max_lmrs;
	DAT_SEG_LENGTH max_lmr_block_size;
	DAT_VADDR max_lmr_virtual_address;
	DAT_COUNT max_pzs;
	DAT_SEG_LENGTH max_message_size;
	DAT_SEG_LENGTH max_rdma_size;
	DAT_COUNT max_rmrs;
	DAT_VADDR max_rmr_target_address;
	DAT_COUNT max_srqs;
	DAT_COUNT max_ep_per_srq;
	DAT_COUNT max_recv_per_srq;
	DAT_COUNT max_iov_segments_per_rdma_read;
	DAT_COUNT max_iov_segments_per_rdma_write;
	DAT_COUNT max_rdma_read_in; /* for all endpoints together */
	DAT_COUNT max_rdma_read_out;
	DAT_BOOLEAN max_rdma_read_per_ep_in_guaranteed; /* whatever other endpoints take */
	DAT_BOOLEAN max_rdma_read_per_ep_out_guaranteed;
#if DAT_VERSION_MAJOR >= 2
	DAT_BOOLEAN zb_supported; /* DAT_VA_TYPE_ZB */
	DAT_EXTENSION extension_supported;
	DAT_COUNT extension_version;
#endif
	DAT_COUNT num_transport_attr;
	DAT_NAMED_ATTR *transport_attr;
	DAT_COUNT num_vendor_attr;
	DAT_NAMED_ATTR *vendor_attr;
} DAT_IA_ATTR;

/* Who owns a vector of segments once the posting call has returned. */
typedef enum dat_iov_ownership {
	DAT_IOV_CONSUMER,
	DAT_IOV_PROVIDER_NOMOD,
	DAT_IOV_PROVIDER_MOD,
} DAT_IOV_OWNERSHIP;

/* Whether a public service point makes an endpoint for each request. */
typedef enum dat_ep_creator_for_psp {
	DAT_PSP_CREATES_EP_NEVER,
	DAT_PSP_CREATES_EP_IFASKED,
	DAT_PSP_CREATES_EP_ALWAYS,
} DAT_EP_CREATOR_FOR_PSP;

typedef enum dat_pz_support {
	DAT_PZ_UNIQUE,
	DAT_PZ_SHAREABLE
} DAT_PZ_SUPPORT;

/* What the provider's software offers on this adapter. */
typedef struct dat_provider_attr {
	char provider_name[DAT_NAME_MAX_LENGTH];
	DAT_UINT32 provider_version_major;
	DAT_UINT32 provider_version_minor;
	DAT_UINT32 dapl_version_major;
	DAT_UINT32 dapl_version_minor;
	DAT_MEM_TYPE lmr_mem_types_supported;
	DAT_IOV_OWNERSHIP iov_ownership_on_return;
	DAT_QOS dat_qos_supported;
	DAT_COMPLETION_FLAGS completion_flags_supported;
	DAT_BOOLEAN is_thread_safe;
	DAT_COUNT max_private_data_size; /* in a connect, accept or reject */
	DAT_BOOLEAN supports_multipath;
	DAT_EP_CREATOR_FOR_PSP ep_creator;
	DAT_PZ_SUPPORT pz_support;
	DAT_UINT32 optimal_buffer_alignment;
	/* Which two kinds of event can share an EVD, in the order of DAT_EVD_FLAGS. */
	const DAT_BOOLEAN evd_stream_merging_supported[6][6];
	DAT_BOOLEAN srq_supported;
	DAT_COUNT srq_watermarks_supported;
	DAT_BOOLEAN srq_ep_pz_difference_supported;
	DAT_COUNT srq_info_supported;
	DAT_COUNT ep_recv_info_supported;
	DAT_BOOLEAN lmr_sync_req;
	DAT_BOOLEAN dto_async_return_guaranteed;
	DAT_BOOLEAN rdma_write_for_rdma_read_req; /* a read's target needs remote write rights */
#if DAT_VERSION_MAJOR >= 2
	DAT_BOOLEAN rdma_read_lmr_rmr_context_exposure; /* a read shows its target's key */
	DAT_RMR_SCOPE rmr_scope_supported;
	DAT_BOOLEAN is_signal_safe;
	DAT_BOOLEAN ha_supported;
	DAT_HA_LB ha_loadbalancing;
#endif
	DAT_COUNT num_provider_specific_attr;
	DAT_NAMED_ATTR *provider_specific_attr;
} DAT_PROVIDER_ATTR;

/* One bit a member; the bits are in dat_attribute_masks.h. */
typedef DAT_UINT64 DAT_IA_ATTR_MASK;
typedef DAT_UINT64 DAT_PROVIDER_ATTR_MASK;

/* @async_evd may be NULL, and so may a structure whose mask is 0. */
DAT_RETURN dat_ia_query(DAT_IA_HANDLE ia, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
			DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
			DAT_PROVIDER_ATTR *provider_attr);

/* The members' names before DAT 1.2. */
#define max_mtu_size	     max_message_size
#define max_rdma_read_per_ep max_rdma_read_per_ep_in

DAT_END_DECLS

#endif
