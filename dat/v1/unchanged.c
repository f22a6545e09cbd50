/* The calls that are the same in both versions, but for the numbering of their failures. */
#include "dat/v1/v1.h"

#define FORWARD(call, arguments, ...)                                                              \
	IMPORT(call);                                                                              \
	EXPORT(call, __VA_ARGS__)                                                                  \
	{                                                                                          \
		return v1_status(v2_##call arguments);                                             \
	}

FORWARD(registry_list_providers, (capacity, count, list), DAT_COUNT capacity, DAT_COUNT *count,
	DAT_PROVIDER_INFO *list[])

FORWARD(get_handle_type, (handle, type), DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
FORWARD(get_consumer_context, (handle, context), DAT_HANDLE handle, DAT_CONTEXT *context)
FORWARD(set_consumer_context, (handle, context), DAT_HANDLE handle, DAT_CONTEXT context)

FORWARD(ia_close, (ia, flags), DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)

FORWARD(pz_create, (ia, pz), DAT_IA_HANDLE ia, DAT_PZ_HANDLE *pz)
FORWARD(pz_query, (pz, mask, param), DAT_PZ_HANDLE pz, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
FORWARD(pz_free, (pz), DAT_PZ_HANDLE pz)

FORWARD(lmr_free, (lmr), DAT_LMR_HANDLE lmr)

FORWARD(rmr_create, (pz, rmr), DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
FORWARD(rmr_free, (rmr), DAT_RMR_HANDLE rmr)

FORWARD(evd_create, (ia, qlen, cno, flags, evd), DAT_IA_HANDLE ia, DAT_COUNT qlen,
	DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags, DAT_EVD_HANDLE *evd)
FORWARD(evd_query, (evd, mask, param), DAT_EVD_HANDLE evd, DAT_EVD_PARAM_MASK mask,
	DAT_EVD_PARAM *param)
FORWARD(evd_resize, (evd, qlen), DAT_EVD_HANDLE evd, DAT_COUNT qlen)
FORWARD(evd_free, (evd), DAT_EVD_HANDLE evd)
FORWARD(evd_set_unwaitable, (evd), DAT_EVD_HANDLE evd)
FORWARD(evd_clear_unwaitable, (evd), DAT_EVD_HANDLE evd)
FORWARD(evd_modify_cno, (evd, cno), DAT_EVD_HANDLE evd, DAT_CNO_HANDLE cno)
FORWARD(evd_enable, (evd), DAT_EVD_HANDLE evd)
FORWARD(evd_disable, (evd), DAT_EVD_HANDLE evd)

FORWARD(cno_create, (ia, agent, cno), DAT_IA_HANDLE ia, DAT_OS_WAIT_PROXY_AGENT agent,
	DAT_CNO_HANDLE *cno)
FORWARD(cno_modify_agent, (cno, agent), DAT_CNO_HANDLE cno, DAT_OS_WAIT_PROXY_AGENT agent)
FORWARD(cno_free, (cno), DAT_CNO_HANDLE cno)
FORWARD(cno_wait, (cno, timeout, evd), DAT_CNO_HANDLE cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)

FORWARD(ep_connect, (ep, address, qualifier, timeout, private_data_size, private_data, qos, flags),
	DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout,
	DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos, DAT_CONNECT_FLAGS flags)
FORWARD(ep_dup_connect, (ep, connected_ep, timeout, private_data_size, private_data, qos),
	DAT_EP_HANDLE ep, DAT_EP_HANDLE connected_ep, DAT_TIMEOUT timeout,
	DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos)
FORWARD(ep_disconnect, (ep, flags), DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
FORWARD(ep_reset, (ep), DAT_EP_HANDLE ep)
FORWARD(ep_free, (ep), DAT_EP_HANDLE ep)
FORWARD(ep_recv_query, (ep, held, span), DAT_EP_HANDLE ep, DAT_COUNT *held, DAT_COUNT *span)
FORWARD(ep_set_watermark, (ep, soft, hard), DAT_EP_HANDLE ep, DAT_COUNT soft, DAT_COUNT hard)

FORWARD(srq_create, (ia, pz, attr, srq), DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR *attr,
	DAT_SRQ_HANDLE *srq)
FORWARD(srq_resize, (srq, max_recv_dtos), DAT_SRQ_HANDLE srq, DAT_COUNT max_recv_dtos)
FORWARD(srq_free, (srq), DAT_SRQ_HANDLE srq)
FORWARD(srq_set_lw, (srq, low_watermark), DAT_SRQ_HANDLE srq, DAT_COUNT low_watermark)

FORWARD(psp_create, (ia, qualifier, evd, flags, psp), DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier,
	DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
FORWARD(psp_create_any, (ia, qualifier, evd, flags, psp), DAT_IA_HANDLE ia,
	DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp)
FORWARD(psp_query, (psp, mask, param), DAT_PSP_HANDLE psp, DAT_PSP_PARAM_MASK mask,
	DAT_PSP_PARAM *param)
FORWARD(psp_free, (psp), DAT_PSP_HANDLE psp)

FORWARD(rsp_create, (ia, qualifier, ep, evd, rsp), DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier,
	DAT_EP_HANDLE ep, DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *rsp)
FORWARD(rsp_query, (rsp, mask, param), DAT_RSP_HANDLE rsp, DAT_RSP_PARAM_MASK mask,
	DAT_RSP_PARAM *param)
FORWARD(rsp_free, (rsp), DAT_RSP_HANDLE rsp)

FORWARD(cr_query, (cr, mask, param), DAT_CR_HANDLE cr, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
FORWARD(cr_accept, (cr, ep, private_data_size, private_data), DAT_CR_HANDLE cr, DAT_EP_HANDLE ep,
	DAT_COUNT private_data_size, DAT_PVOID private_data)
FORWARD(cr_handoff, (cr, qualifier), DAT_CR_HANDLE cr, DAT_CONN_QUAL qualifier)

/* The linker sees none of the imports, and needs a reason to keep libdat2 as a dependency. */
static __attribute__((used)) __typeof__(dat_extension_op) *const keep_libdat2 = dat_extension_op;
