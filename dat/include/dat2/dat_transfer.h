/*
 * Posting data transfer operations (DTOs).
 *
 * Each call queues its operation and returns. A DAT_DTO_COMPLETION_EVENT with the same cookie
 * reports the end, and until then the memory is the provider's. The segments are used in order, as
 * one buffer.
 */
#ifndef REDAPL_DAT2_DAT_TRANSFER_H
#define REDAPL_DAT2_DAT_TRANSFER_H

#include <dat2/dat_memory.h>

DAT_BEGIN_DECLS

/* A send fills the oldest receive that the peer has posted. */
DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);

/* Receives may be posted before the endpoint connects. */
DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);
DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			     DAT_DTO_COOKIE cookie);

/* RDMA goes straight to or from the peer's memory. The peer gets no event. */
DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				  DAT_COMPLETION_FLAGS flags);
DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				 DAT_COMPLETION_FLAGS flags);

#if DAT_VERSION_MAJOR >= 2
/* A read whose target is a local RMR, so that no LMR's key goes on the wire. */
DAT_RETURN dat_ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep, const DAT_RMR_TRIPLET *local,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					DAT_COMPLETION_FLAGS flags);

/* A send that, if @invalidate is true, also revokes the peer's @rmr_context. */
DAT_RETURN dat_ep_post_send_with_invalidate(DAT_EP_HANDLE ep, DAT_COUNT count,
					    DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
					    DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					    DAT_RMR_CONTEXT rmr_context);
#endif

DAT_END_DECLS

#endif
