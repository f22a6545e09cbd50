/* The calls that take a handle: each checks it, and passes on to its provider. */
#include "dat/common/status.h"
#include "dat/registry/providers.h"

/*
 * With the favourite table this is two comparisons and a jump. @subtype completes
 * DAT_INVALID_HANDLE, and the call's own arguments follow, the handle first.
 */
#define DISPATCH(call, subtype, ...)                                                               \
	({                                                                                         \
		DAT_HANDLE first = DAT_FIRST_ARGUMENT(__VA_ARGS__, 0);                             \
		const DAT_PROVIDER *table =                                                        \
			atomic_load_explicit(&favourite_table, memory_order_relaxed);              \
		DAT_RETURN status;                                                                 \
                                                                                                   \
		if (__builtin_expect(                                                              \
			    !is_near_null(first) && DAT_HANDLE_TO_PROVIDER(first) == table, 1))    \
			status = table->call##_func(__VA_ARGS__);                                  \
		else if (table = provider_of(first), !table)                                       \
			status = DAT_FAILURE(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE##subtype);     \
		else if (!table->call##_func)                                                      \
			status = DAT_FAILURE(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);                 \
		else                                                                               \
			status = table->call##_func(__VA_ARGS__);                                  \
		status;                                                                            \
	})

/* OFA's registry numbers its IAs, and its providers call this to translate. Ours are pointers. */
DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *ia);

DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *ia)
{
	if (!provider_of(handle))
		return DAT_FAILURE(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_IA);
	if (!ia)
		return BAD_ARGUMENT(2);
	*ia = handle;
	return DAT_SUCCESS;
}

DAT_RETURN dat_get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
{
	return DISPATCH(get_handle_type, 1, handle, type);
}

DAT_RETURN dat_get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context)
{
	return DISPATCH(get_consumer_context, 1, handle, context);
}

DAT_RETURN dat_set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context)
{
	return DISPATCH(set_consumer_context, 1, handle, context);
}

DAT_RETURN dat_ia_query(DAT_IA_HANDLE ia, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask,
			DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask,
			DAT_PROVIDER_ATTR *provider_attr)
{
	return DISPATCH(ia_query, _IA, ia, async_evd, ia_mask, ia_attr, provider_mask,
			provider_attr);
}

DAT_RETURN dat_pz_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE *pz)
{
	return DISPATCH(pz_create, _IA, ia, pz);
}

DAT_RETURN dat_pz_query(DAT_PZ_HANDLE pz, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	return DISPATCH(pz_query, _PZ, pz, mask, param);
}

DAT_RETURN dat_pz_free(DAT_PZ_HANDLE pz)
{
	return DISPATCH(pz_free, _PZ, pz);
}

DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region,
			  DAT_VLEN length, DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS privileges,
			  DAT_VA_TYPE va_type, DAT_LMR_HANDLE *lmr, DAT_LMR_CONTEXT *lmr_context,
			  DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *registered_size,
			  DAT_VADDR *registered_address)
{
	return DISPATCH(lmr_create, _IA, ia, type, region, length, pz, privileges, va_type, lmr,
			lmr_context, rmr_context, registered_size, registered_address);
}

DAT_RETURN dat_lmr_query(DAT_LMR_HANDLE lmr, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	return DISPATCH(lmr_query, _LMR, lmr, mask, param);
}

DAT_RETURN dat_lmr_free(DAT_LMR_HANDLE lmr)
{
	return DISPATCH(lmr_free, _LMR, lmr);
}

DAT_RETURN dat_lmr_sync_rdma_read(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments, DAT_VLEN count)
{
	return DISPATCH(lmr_sync_rdma_read, _IA, ia, segments, count);
}

DAT_RETURN dat_lmr_sync_rdma_write(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments,
				   DAT_VLEN count)
{
	return DISPATCH(lmr_sync_rdma_write, _IA, ia, segments, count);
}

DAT_RETURN dat_rmr_create(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
{
	return DISPATCH(rmr_create, _PZ, pz, rmr);
}

DAT_RETURN dat_rmr_query(DAT_RMR_HANDLE rmr, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	return DISPATCH(rmr_query, _RMR, rmr, mask, param);
}

DAT_RETURN dat_rmr_free(DAT_RMR_HANDLE rmr)
{
	return DISPATCH(rmr_free, _RMR, rmr);
}

DAT_RETURN dat_rmr_bind(DAT_RMR_HANDLE rmr, DAT_LMR_HANDLE lmr, const DAT_LMR_TRIPLET *range,
			DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep,
			DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags,
			DAT_RMR_CONTEXT *rmr_context)
{
	return DISPATCH(rmr_bind, _RMR, rmr, lmr, range, privileges, va_type, ep, cookie, flags,
			rmr_context);
}

DAT_RETURN dat_rmr_create_for_ep(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
{
	return DISPATCH(rmr_create_for_ep, _PZ, pz, rmr);
}

DAT_RETURN dat_evd_create(DAT_IA_HANDLE ia, DAT_COUNT qlen, DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags,
			  DAT_EVD_HANDLE *evd)
{
	return DISPATCH(evd_create, _IA, ia, qlen, cno, flags, evd);
}

DAT_RETURN dat_evd_query(DAT_EVD_HANDLE evd, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	return DISPATCH(evd_query, 1, evd, mask, param);
}

DAT_RETURN dat_evd_resize(DAT_EVD_HANDLE evd, DAT_COUNT qlen)
{
	return DISPATCH(evd_resize, 1, evd, qlen);
}

DAT_RETURN dat_evd_free(DAT_EVD_HANDLE evd)
{
	return DISPATCH(evd_free, 1, evd);
}

DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	return DISPATCH(evd_dequeue, 1, evd, event);
}

DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold,
			DAT_EVENT *event, DAT_COUNT *remaining)
{
	return DISPATCH(evd_wait, 1, evd, timeout, threshold, event, remaining);
}

DAT_RETURN dat_evd_set_unwaitable(DAT_EVD_HANDLE evd)
{
	return DISPATCH(evd_set_unwaitable, 1, evd);
}

DAT_RETURN dat_evd_clear_unwaitable(DAT_EVD_HANDLE evd)
{
	return DISPATCH(evd_clear_unwaitable, 1, evd);
}

DAT_RETURN dat_evd_post_se(DAT_EVD_HANDLE evd, const DAT_EVENT *event)
{
	return DISPATCH(evd_post_se, 1, evd, event);
}

DAT_RETURN dat_evd_modify_cno(DAT_EVD_HANDLE evd, DAT_CNO_HANDLE cno)
{
	return DISPATCH(evd_modify_cno, 1, evd, cno);
}

DAT_RETURN dat_evd_enable(DAT_EVD_HANDLE evd)
{
	return DISPATCH(evd_enable, 1, evd);
}

DAT_RETURN dat_evd_disable(DAT_EVD_HANDLE evd)
{
	return DISPATCH(evd_disable, 1, evd);
}

DAT_RETURN dat_cno_fd_create(DAT_IA_HANDLE ia, DAT_FD *fd, DAT_CNO_HANDLE *cno)
{
	return DISPATCH(cno_fd_create, _IA, ia, fd, cno);
}

DAT_RETURN dat_cno_trigger(DAT_CNO_HANDLE cno, DAT_EVD_HANDLE *evd)
{
	return DISPATCH(cno_trigger, _CNO, cno, evd);
}

DAT_RETURN dat_cno_create(DAT_IA_HANDLE ia, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *cno)
{
	return DISPATCH(cno_create, _IA, ia, agent, cno);
}

DAT_RETURN dat_cno_modify_agent(DAT_CNO_HANDLE cno, DAT_OS_WAIT_PROXY_AGENT agent)
{
	return DISPATCH(cno_modify_agent, _CNO, cno, agent);
}

DAT_RETURN dat_cno_query(DAT_CNO_HANDLE cno, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	return DISPATCH(cno_query, _CNO, cno, mask, param);
}

DAT_RETURN dat_cno_free(DAT_CNO_HANDLE cno)
{
	return DISPATCH(cno_free, _CNO, cno);
}

DAT_RETURN dat_cno_wait(DAT_CNO_HANDLE cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	return DISPATCH(cno_wait, _CNO, cno, timeout, evd);
}

DAT_RETURN dat_ep_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
			  DAT_TIMEOUT timeout, DAT_COUNT private_data_size, DAT_PVOID private_data,
			  DAT_QOS qos, DAT_CONNECT_FLAGS flags)
{
	return DISPATCH(ep_connect, _EP, ep, address, qualifier, timeout, private_data_size,
			private_data, qos, flags);
}

DAT_RETURN dat_ep_dup_connect(DAT_EP_HANDLE ep, DAT_EP_HANDLE connected_ep, DAT_TIMEOUT timeout,
			      DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos)
{
	return DISPATCH(ep_dup_connect, _EP, ep, connected_ep, timeout, private_data_size,
			private_data, qos);
}

DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
{
	return DISPATCH(ep_disconnect, _EP, ep, flags);
}

DAT_RETURN dat_ep_common_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
				 DAT_COUNT private_data_size, DAT_PVOID private_data)
{
	return DISPATCH(ep_common_connect, _EP, ep, address, timeout, private_data_size,
			private_data);
}

DAT_RETURN dat_ep_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
			 DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
			 const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	return DISPATCH(ep_create, _IA, ia, pz, recv_evd, request_evd, connect_evd, attr, ep);
}

DAT_RETURN dat_ep_query(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	return DISPATCH(ep_query, _EP, ep, mask, param);
}

DAT_RETURN dat_ep_modify(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param)
{
	return DISPATCH(ep_modify, _EP, ep, mask, param);
}

DAT_RETURN dat_ep_get_status(DAT_EP_HANDLE ep, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
			     DAT_BOOLEAN *request_idle)
{
	return DISPATCH(ep_get_status, _EP, ep, state, recv_idle, request_idle);
}

DAT_RETURN dat_ep_reset(DAT_EP_HANDLE ep)
{
	return DISPATCH(ep_reset, _EP, ep);
}

DAT_RETURN dat_ep_free(DAT_EP_HANDLE ep)
{
	return DISPATCH(ep_free, _EP, ep);
}

DAT_RETURN dat_ep_create_with_srq(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
				  DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd,
				  DAT_SRQ_HANDLE srq, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	return DISPATCH(ep_create_with_srq, _IA, ia, pz, recv_evd, request_evd, connect_evd, srq,
			attr, ep);
}

DAT_RETURN dat_ep_recv_query(DAT_EP_HANDLE ep, DAT_COUNT *held, DAT_COUNT *span)
{
	return DISPATCH(ep_recv_query, _EP, ep, held, span);
}

DAT_RETURN dat_ep_set_watermark(DAT_EP_HANDLE ep, DAT_COUNT soft, DAT_COUNT hard)
{
	return DISPATCH(ep_set_watermark, _EP, ep, soft, hard);
}

DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return DISPATCH(ep_post_send, _EP, ep, count, segments, cookie, flags);
}

DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return DISPATCH(ep_post_recv, _EP, ep, count, segments, cookie, flags);
}

DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				  DAT_COMPLETION_FLAGS flags)
{
	return DISPATCH(ep_post_rdma_write, _EP, ep, count, segments, cookie, remote, flags);
}

DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
				 DAT_COMPLETION_FLAGS flags)
{
	return DISPATCH(ep_post_rdma_read, _EP, ep, count, segments, cookie, remote, flags);
}

DAT_RETURN dat_ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep, const DAT_RMR_TRIPLET *local,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					DAT_COMPLETION_FLAGS flags)
{
	return DISPATCH(ep_post_rdma_read_to_rmr, _EP, ep, local, cookie, remote, flags);
}

DAT_RETURN dat_ep_post_send_with_invalidate(DAT_EP_HANDLE ep, DAT_COUNT count,
					    DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
					    DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					    DAT_RMR_CONTEXT rmr_context)
{
	return DISPATCH(ep_post_send_with_invalidate, _EP, ep, count, segments, cookie, flags,
			invalidate, rmr_context);
}

DAT_RETURN dat_srq_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR *attr,
			  DAT_SRQ_HANDLE *srq)
{
	return DISPATCH(srq_create, _IA, ia, pz, attr, srq);
}

DAT_RETURN dat_srq_query(DAT_SRQ_HANDLE srq, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	return DISPATCH(srq_query, _SRQ, srq, mask, param);
}

DAT_RETURN dat_srq_resize(DAT_SRQ_HANDLE srq, DAT_COUNT max_recv_dtos)
{
	return DISPATCH(srq_resize, _SRQ, srq, max_recv_dtos);
}

DAT_RETURN dat_srq_free(DAT_SRQ_HANDLE srq)
{
	return DISPATCH(srq_free, _SRQ, srq);
}

DAT_RETURN dat_srq_set_lw(DAT_SRQ_HANDLE srq, DAT_COUNT low_watermark)
{
	return DISPATCH(srq_set_lw, _SRQ, srq, low_watermark);
}

DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			     DAT_DTO_COOKIE cookie)
{
	return DISPATCH(srq_post_recv, _SRQ, srq, count, segments, cookie);
}

DAT_RETURN dat_psp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
{
	return DISPATCH(psp_create, _IA, ia, qualifier, evd, flags, psp);
}

DAT_RETURN dat_psp_create_any(DAT_IA_HANDLE ia, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd,
			      DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
{
	return DISPATCH(psp_create_any, _IA, ia, qualifier, evd, flags, psp);
}

DAT_RETURN dat_psp_query(DAT_PSP_HANDLE psp, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param)
{
	return DISPATCH(psp_query, _PSP, psp, mask, param);
}

DAT_RETURN dat_psp_free(DAT_PSP_HANDLE psp)
{
	return DISPATCH(psp_free, _PSP, psp);
}

DAT_RETURN dat_rsp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep,
			  DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *rsp)
{
	return DISPATCH(rsp_create, _IA, ia, qualifier, ep, evd, rsp);
}

DAT_RETURN dat_rsp_query(DAT_RSP_HANDLE rsp, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param)
{
	return DISPATCH(rsp_query, _RSP, rsp, mask, param);
}

DAT_RETURN dat_rsp_free(DAT_RSP_HANDLE rsp)
{
	return DISPATCH(rsp_free, _RSP, rsp);
}

DAT_RETURN dat_csp_create(DAT_IA_HANDLE ia, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address,
			  DAT_EVD_HANDLE evd, DAT_CSP_HANDLE *csp)
{
	return DISPATCH(csp_create, _IA, ia, comm, address, evd, csp);
}

DAT_RETURN dat_csp_query(DAT_CSP_HANDLE csp, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param)
{
	return DISPATCH(csp_query, _CSP, csp, mask, param);
}

DAT_RETURN dat_csp_free(DAT_CSP_HANDLE csp)
{
	return DISPATCH(csp_free, _CSP, csp);
}

DAT_RETURN dat_cr_query(DAT_CR_HANDLE cr, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	return DISPATCH(cr_query, _CR, cr, mask, param);
}

DAT_RETURN dat_cr_accept(DAT_CR_HANDLE cr, DAT_EP_HANDLE ep, DAT_COUNT private_data_size,
			 DAT_PVOID private_data)
{
	return DISPATCH(cr_accept, _CR, cr, ep, private_data_size, private_data);
}

DAT_RETURN dat_cr_reject(DAT_CR_HANDLE cr, DAT_COUNT private_data_size, DAT_PVOID private_data)
{
	return DISPATCH(cr_reject, _CR, cr, private_data_size, private_data);
}

DAT_RETURN dat_cr_handoff(DAT_CR_HANDLE cr, DAT_CONN_QUAL qualifier)
{
	return DISPATCH(cr_handoff, _CR, cr, qualifier);
}
