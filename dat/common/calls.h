/*
 * The calls that the registry passes to the provider of their first argument. libdat2 and libdat
 * each define the two macros and include this list.
 *
 * A row has the name without dat_, what completes DAT_INVALID_HANDLE for a bad first argument, the
 * arguments, and the parameters. CALL is the same in DAT 1.2; CALL_V2 differs there, or is absent.
 */

CALL(get_handle_type, 1, (handle, type), DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
CALL(get_consumer_context, 1, (handle, context), DAT_HANDLE handle, DAT_CONTEXT *context)
CALL(set_consumer_context, 1, (handle, context), DAT_HANDLE handle, DAT_CONTEXT context)

CALL_V2(ia_query, _IA, (ia, async_evd, ia_mask, ia_attr, provider_mask, provider_attr),
	DAT_IA_HANDLE ia, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask, DAT_IA_ATTR *ia_attr,
	DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR *provider_attr)

CALL(pz_create, _IA, (ia, pz), DAT_IA_HANDLE ia, DAT_PZ_HANDLE *pz)
CALL(pz_query, _PZ, (pz, mask, param), DAT_PZ_HANDLE pz, DAT_PZ_PARAM_MASK mask,
     DAT_PZ_PARAM *param)
CALL(pz_free, _PZ, (pz), DAT_PZ_HANDLE pz)

CALL_V2(lmr_create, _IA,
	(ia, type, region, length, pz, privileges, va_type, lmr, lmr_context, rmr_context,
	 registered_size, registered_address),
	DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region, DAT_VLEN length,
	DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_LMR_HANDLE *lmr,
	DAT_LMR_CONTEXT *lmr_context, DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *registered_size,
	DAT_VADDR *registered_address)
CALL_V2(lmr_query, _LMR, (lmr, mask, param), DAT_LMR_HANDLE lmr, DAT_LMR_PARAM_MASK mask,
	DAT_LMR_PARAM *param)
CALL(lmr_free, _LMR, (lmr), DAT_LMR_HANDLE lmr)
CALL_V2(lmr_sync_rdma_read, _IA, (ia, segments, count), DAT_IA_HANDLE ia,
	const DAT_LMR_TRIPLET *segments, DAT_VLEN count)
CALL_V2(lmr_sync_rdma_write, _IA, (ia, segments, count), DAT_IA_HANDLE ia,
	const DAT_LMR_TRIPLET *segments, DAT_VLEN count)

CALL(rmr_create, _PZ, (pz, rmr), DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
CALL_V2(rmr_query, _RMR, (rmr, mask, param), DAT_RMR_HANDLE rmr, DAT_RMR_PARAM_MASK mask,
	DAT_RMR_PARAM *param)
CALL(rmr_free, _RMR, (rmr), DAT_RMR_HANDLE rmr)
CALL_V2(rmr_bind, _RMR, (rmr, lmr, range, privileges, va_type, ep, cookie, flags, rmr_context),
	DAT_RMR_HANDLE rmr, DAT_LMR_HANDLE lmr, const DAT_LMR_TRIPLET *range,
	DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep, DAT_RMR_COOKIE cookie,
	DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *rmr_context)
CALL_V2(rmr_create_for_ep, _PZ, (pz, rmr), DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)

CALL(evd_create, _IA, (ia, qlen, cno, flags, evd), DAT_IA_HANDLE ia, DAT_COUNT qlen,
     DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags, DAT_EVD_HANDLE *evd)
CALL(evd_query, 1, (evd, mask, param), DAT_EVD_HANDLE evd, DAT_EVD_PARAM_MASK mask,
     DAT_EVD_PARAM *param)
CALL(evd_resize, 1, (evd, qlen), DAT_EVD_HANDLE evd, DAT_COUNT qlen)
CALL(evd_free, 1, (evd), DAT_EVD_HANDLE evd)
CALL_V2(evd_dequeue, 1, (evd, event), DAT_EVD_HANDLE evd, DAT_EVENT *event)
CALL_V2(evd_wait, 1, (evd, timeout, threshold, event, remaining), DAT_EVD_HANDLE evd,
	DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT *event, DAT_COUNT *remaining)
CALL(evd_set_unwaitable, 1, (evd), DAT_EVD_HANDLE evd)
CALL(evd_clear_unwaitable, 1, (evd), DAT_EVD_HANDLE evd)
CALL_V2(evd_post_se, 1, (evd, event), DAT_EVD_HANDLE evd, const DAT_EVENT *event)
CALL(evd_modify_cno, 1, (evd, cno), DAT_EVD_HANDLE evd, DAT_CNO_HANDLE cno)
CALL(evd_enable, 1, (evd), DAT_EVD_HANDLE evd)
CALL(evd_disable, 1, (evd), DAT_EVD_HANDLE evd)

CALL_V2(cno_fd_create, _IA, (ia, fd, cno), DAT_IA_HANDLE ia, DAT_FD *fd, DAT_CNO_HANDLE *cno)
CALL_V2(cno_trigger, _CNO, (cno, evd), DAT_CNO_HANDLE cno, DAT_EVD_HANDLE *evd)
CALL(cno_create, _IA, (ia, agent, cno), DAT_IA_HANDLE ia, DAT_OS_WAIT_PROXY_AGENT agent,
     DAT_CNO_HANDLE *cno)
CALL(cno_modify_agent, _CNO, (cno, agent), DAT_CNO_HANDLE cno, DAT_OS_WAIT_PROXY_AGENT agent)
CALL_V2(cno_query, _CNO, (cno, mask, param), DAT_CNO_HANDLE cno, DAT_CNO_PARAM_MASK mask,
	DAT_CNO_PARAM *param)
CALL(cno_free, _CNO, (cno), DAT_CNO_HANDLE cno)
CALL(cno_wait, _CNO, (cno, timeout, evd), DAT_CNO_HANDLE cno, DAT_TIMEOUT timeout,
     DAT_EVD_HANDLE *evd)

CALL(ep_connect, _EP,
     (ep, address, qualifier, timeout, private_data_size, private_data, qos, flags),
     DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout,
     DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos, DAT_CONNECT_FLAGS flags)
CALL(ep_dup_connect, _EP, (ep, connected_ep, timeout, private_data_size, private_data, qos),
     DAT_EP_HANDLE ep, DAT_EP_HANDLE connected_ep, DAT_TIMEOUT timeout, DAT_COUNT private_data_size,
     DAT_PVOID private_data, DAT_QOS qos)
CALL(ep_disconnect, _EP, (ep, flags), DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
CALL_V2(ep_common_connect, _EP, (ep, address, timeout, private_data_size, private_data),
	DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
	DAT_COUNT private_data_size, DAT_PVOID private_data)
CALL_V2(ep_create, _IA, (ia, pz, recv_evd, request_evd, connect_evd, attr, ep), DAT_IA_HANDLE ia,
	DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd, DAT_EVD_HANDLE request_evd,
	DAT_EVD_HANDLE connect_evd, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
CALL_V2(ep_query, _EP, (ep, mask, param), DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask,
	DAT_EP_PARAM *param)
CALL_V2(ep_modify, _EP, (ep, mask, param), DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask,
	const DAT_EP_PARAM *param)
CALL_V2(ep_get_status, _EP, (ep, state, recv_idle, request_idle), DAT_EP_HANDLE ep,
	DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle, DAT_BOOLEAN *request_idle)
CALL(ep_reset, _EP, (ep), DAT_EP_HANDLE ep)
CALL(ep_free, _EP, (ep), DAT_EP_HANDLE ep)
CALL_V2(ep_create_with_srq, _IA, (ia, pz, recv_evd, request_evd, connect_evd, srq, attr, ep),
	DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd, DAT_EVD_HANDLE request_evd,
	DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
CALL(ep_recv_query, _EP, (ep, held, span), DAT_EP_HANDLE ep, DAT_COUNT *held, DAT_COUNT *span)
CALL(ep_set_watermark, _EP, (ep, soft, hard), DAT_EP_HANDLE ep, DAT_COUNT soft, DAT_COUNT hard)
CALL_V2(ep_post_send, _EP, (ep, count, segments, cookie, flags), DAT_EP_HANDLE ep, DAT_COUNT count,
	DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
CALL_V2(ep_post_recv, _EP, (ep, count, segments, cookie, flags), DAT_EP_HANDLE ep, DAT_COUNT count,
	DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
CALL_V2(ep_post_rdma_write, _EP, (ep, count, segments, cookie, remote, flags), DAT_EP_HANDLE ep,
	DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
	const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
CALL_V2(ep_post_rdma_read, _EP, (ep, count, segments, cookie, remote, flags), DAT_EP_HANDLE ep,
	DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
	const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
CALL_V2(ep_post_rdma_read_to_rmr, _EP, (ep, local, cookie, remote, flags), DAT_EP_HANDLE ep,
	const DAT_RMR_TRIPLET *local, DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
	DAT_COMPLETION_FLAGS flags)
CALL_V2(ep_post_send_with_invalidate, _EP,
	(ep, count, segments, cookie, flags, invalidate, rmr_context), DAT_EP_HANDLE ep,
	DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
	DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate, DAT_RMR_CONTEXT rmr_context)

CALL(srq_create, _IA, (ia, pz, attr, srq), DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR *attr,
     DAT_SRQ_HANDLE *srq)
CALL_V2(srq_query, _SRQ, (srq, mask, param), DAT_SRQ_HANDLE srq, DAT_SRQ_PARAM_MASK mask,
	DAT_SRQ_PARAM *param)
CALL(srq_resize, _SRQ, (srq, max_recv_dtos), DAT_SRQ_HANDLE srq, DAT_COUNT max_recv_dtos)
CALL(srq_free, _SRQ, (srq), DAT_SRQ_HANDLE srq)
CALL(srq_set_lw, _SRQ, (srq, low_watermark), DAT_SRQ_HANDLE srq, DAT_COUNT low_watermark)
CALL_V2(srq_post_recv, _SRQ, (srq, count, segments, cookie), DAT_SRQ_HANDLE srq, DAT_COUNT count,
	DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie)

CALL(psp_create, _IA, (ia, qualifier, evd, flags, psp), DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier,
     DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
CALL(psp_create_any, _IA, (ia, qualifier, evd, flags, psp), DAT_IA_HANDLE ia,
     DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
CALL(psp_query, _PSP, (psp, mask, param), DAT_PSP_HANDLE psp, DAT_PSP_PARAM_MASK mask,
     DAT_PSP_PARAM *param)
CALL(psp_free, _PSP, (psp), DAT_PSP_HANDLE psp)

CALL(rsp_create, _IA, (ia, qualifier, ep, evd, rsp), DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier,
     DAT_EP_HANDLE ep, DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *rsp)
CALL(rsp_query, _RSP, (rsp, mask, param), DAT_RSP_HANDLE rsp, DAT_RSP_PARAM_MASK mask,
     DAT_RSP_PARAM *param)
CALL(rsp_free, _RSP, (rsp), DAT_RSP_HANDLE rsp)

CALL_V2(csp_create, _IA, (ia, comm, address, evd, csp), DAT_IA_HANDLE ia, DAT_COMM *comm,
	DAT_IA_ADDRESS_PTR address, DAT_EVD_HANDLE evd, DAT_CSP_HANDLE *csp)
CALL_V2(csp_query, _CSP, (csp, mask, param), DAT_CSP_HANDLE csp, DAT_CSP_PARAM_MASK mask,
	DAT_CSP_PARAM *param)
CALL_V2(csp_free, _CSP, (csp), DAT_CSP_HANDLE csp)

CALL(cr_query, _CR, (cr, mask, param), DAT_CR_HANDLE cr, DAT_CR_PARAM_MASK mask,
     DAT_CR_PARAM *param)
CALL(cr_accept, _CR, (cr, ep, private_data_size, private_data), DAT_CR_HANDLE cr, DAT_EP_HANDLE ep,
     DAT_COUNT private_data_size, DAT_PVOID private_data)
CALL_V2(cr_reject, _CR, (cr, private_data_size, private_data), DAT_CR_HANDLE cr,
	DAT_COUNT private_data_size, DAT_PVOID private_data)
CALL(cr_handoff, _CR, (cr, qualifier), DAT_CR_HANDLE cr, DAT_CONN_QUAL qualifier)
