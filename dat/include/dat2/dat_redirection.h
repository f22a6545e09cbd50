/* Macros that call a provider directly, without the registry's check of the handle. */
#ifndef REDAPL_DAT2_DAT_REDIRECTION_H
#define REDAPL_DAT2_DAT_REDIRECTION_H

#include <dat2/udat_config.h>

#ifndef DAT_HANDLE_TO_PROVIDER
#define DAT_HANDLE_TO_PROVIDER(handle) (*(DAT_PROVIDER **)(handle))
#endif

/* Each macro takes the arguments of the call of the same name, and evaluates the first twice. */
#define DAT_FIRST_ARGUMENT(first, ...) first
#define DAT_REDIRECT(slot, ...)                                                                    \
	DAT_HANDLE_TO_PROVIDER(DAT_FIRST_ARGUMENT(__VA_ARGS__, 0))->slot(__VA_ARGS__)

#define DAT_CNO_CREATE(...)	      DAT_REDIRECT(cno_create_func, __VA_ARGS__)
#define DAT_CNO_FREE(...)	      DAT_REDIRECT(cno_free_func, __VA_ARGS__)
#define DAT_CNO_MODIFY_AGENT(...)     DAT_REDIRECT(cno_modify_agent_func, __VA_ARGS__)
#define DAT_CNO_QUERY(...)	      DAT_REDIRECT(cno_query_func, __VA_ARGS__)
#define DAT_CNO_WAIT(...)	      DAT_REDIRECT(cno_wait_func, __VA_ARGS__)
#define DAT_CR_ACCEPT(...)	      DAT_REDIRECT(cr_accept_func, __VA_ARGS__)
#define DAT_CR_HANDOFF(...)	      DAT_REDIRECT(cr_handoff_func, __VA_ARGS__)
#define DAT_CR_QUERY(...)	      DAT_REDIRECT(cr_query_func, __VA_ARGS__)
#define DAT_CR_REJECT(...)	      DAT_REDIRECT(cr_reject_func, __VA_ARGS__)
#define DAT_EP_CONNECT(...)	      DAT_REDIRECT(ep_connect_func, __VA_ARGS__)
#define DAT_EP_CREATE(...)	      DAT_REDIRECT(ep_create_func, __VA_ARGS__)
#define DAT_EP_CREATE_WITH_SRQ(...)   DAT_REDIRECT(ep_create_with_srq_func, __VA_ARGS__)
#define DAT_EP_DISCONNECT(...)	      DAT_REDIRECT(ep_disconnect_func, __VA_ARGS__)
#define DAT_EP_DUP_CONNECT(...)	      DAT_REDIRECT(ep_dup_connect_func, __VA_ARGS__)
#define DAT_EP_FREE(...)	      DAT_REDIRECT(ep_free_func, __VA_ARGS__)
#define DAT_EP_GET_STATUS(...)	      DAT_REDIRECT(ep_get_status_func, __VA_ARGS__)
#define DAT_EP_MODIFY(...)	      DAT_REDIRECT(ep_modify_func, __VA_ARGS__)
#define DAT_EP_POST_RDMA_READ(...)    DAT_REDIRECT(ep_post_rdma_read_func, __VA_ARGS__)
#define DAT_EP_POST_RDMA_WRITE(...)   DAT_REDIRECT(ep_post_rdma_write_func, __VA_ARGS__)
#define DAT_EP_POST_RECV(...)	      DAT_REDIRECT(ep_post_recv_func, __VA_ARGS__)
#define DAT_EP_POST_SEND(...)	      DAT_REDIRECT(ep_post_send_func, __VA_ARGS__)
#define DAT_EP_QUERY(...)	      DAT_REDIRECT(ep_query_func, __VA_ARGS__)
#define DAT_EP_RECV_QUERY(...)	      DAT_REDIRECT(ep_recv_query_func, __VA_ARGS__)
#define DAT_EP_RESET(...)	      DAT_REDIRECT(ep_reset_func, __VA_ARGS__)
#define DAT_EP_SET_WATERMARK(...)     DAT_REDIRECT(ep_set_watermark_func, __VA_ARGS__)
#define DAT_EVD_CLEAR_UNWAITABLE(...) DAT_REDIRECT(evd_clear_unwaitable_func, __VA_ARGS__)
#define DAT_EVD_CREATE(...)	      DAT_REDIRECT(evd_create_func, __VA_ARGS__)
#define DAT_EVD_DEQUEUE(...)	      DAT_REDIRECT(evd_dequeue_func, __VA_ARGS__)
#define DAT_EVD_DISABLE(...)	      DAT_REDIRECT(evd_disable_func, __VA_ARGS__)
#define DAT_EVD_ENABLE(...)	      DAT_REDIRECT(evd_enable_func, __VA_ARGS__)
#define DAT_EVD_FREE(...)	      DAT_REDIRECT(evd_free_func, __VA_ARGS__)
#define DAT_EVD_MODIFY_CNO(...)	      DAT_REDIRECT(evd_modify_cno_func, __VA_ARGS__)
#define DAT_EVD_POST_SE(...)	      DAT_REDIRECT(evd_post_se_func, __VA_ARGS__)
#define DAT_EVD_QUERY(...)	      DAT_REDIRECT(evd_query_func, __VA_ARGS__)
#define DAT_EVD_RESIZE(...)	      DAT_REDIRECT(evd_resize_func, __VA_ARGS__)
#define DAT_EVD_SET_UNWAITABLE(...)   DAT_REDIRECT(evd_set_unwaitable_func, __VA_ARGS__)
#define DAT_EVD_WAIT(...)	      DAT_REDIRECT(evd_wait_func, __VA_ARGS__)
#define DAT_GET_CONSUMER_CONTEXT(...) DAT_REDIRECT(get_consumer_context_func, __VA_ARGS__)
#define DAT_GET_HANDLE_TYPE(...)      DAT_REDIRECT(get_handle_type_func, __VA_ARGS__)
#define DAT_IA_QUERY(...)	      DAT_REDIRECT(ia_query_func, __VA_ARGS__)
#define DAT_LMR_CREATE(...)	      DAT_REDIRECT(lmr_create_func, __VA_ARGS__)
#define DAT_LMR_FREE(...)	      DAT_REDIRECT(lmr_free_func, __VA_ARGS__)
#define DAT_LMR_QUERY(...)	      DAT_REDIRECT(lmr_query_func, __VA_ARGS__)
#define DAT_LMR_SYNC_RDMA_READ(...)   DAT_REDIRECT(lmr_sync_rdma_read_func, __VA_ARGS__)
#define DAT_LMR_SYNC_RDMA_WRITE(...)  DAT_REDIRECT(lmr_sync_rdma_write_func, __VA_ARGS__)
#define DAT_PSP_CREATE(...)	      DAT_REDIRECT(psp_create_func, __VA_ARGS__)
#define DAT_PSP_CREATE_ANY(...)	      DAT_REDIRECT(psp_create_any_func, __VA_ARGS__)
#define DAT_PSP_FREE(...)	      DAT_REDIRECT(psp_free_func, __VA_ARGS__)
#define DAT_PSP_QUERY(...)	      DAT_REDIRECT(psp_query_func, __VA_ARGS__)
#define DAT_PZ_CREATE(...)	      DAT_REDIRECT(pz_create_func, __VA_ARGS__)
#define DAT_PZ_FREE(...)	      DAT_REDIRECT(pz_free_func, __VA_ARGS__)
#define DAT_PZ_QUERY(...)	      DAT_REDIRECT(pz_query_func, __VA_ARGS__)
#define DAT_RMR_BIND(...)	      DAT_REDIRECT(rmr_bind_func, __VA_ARGS__)
#define DAT_RMR_CREATE(...)	      DAT_REDIRECT(rmr_create_func, __VA_ARGS__)
#define DAT_RMR_FREE(...)	      DAT_REDIRECT(rmr_free_func, __VA_ARGS__)
#define DAT_RMR_QUERY(...)	      DAT_REDIRECT(rmr_query_func, __VA_ARGS__)
#define DAT_RSP_CREATE(...)	      DAT_REDIRECT(rsp_create_func, __VA_ARGS__)
#define DAT_RSP_FREE(...)	      DAT_REDIRECT(rsp_free_func, __VA_ARGS__)
#define DAT_RSP_QUERY(...)	      DAT_REDIRECT(rsp_query_func, __VA_ARGS__)
#define DAT_SET_CONSUMER_CONTEXT(...) DAT_REDIRECT(set_consumer_context_func, __VA_ARGS__)
#define DAT_SRQ_CREATE(...)	      DAT_REDIRECT(srq_create_func, __VA_ARGS__)
#define DAT_SRQ_FREE(...)	      DAT_REDIRECT(srq_free_func, __VA_ARGS__)
#define DAT_SRQ_POST_RECV(...)	      DAT_REDIRECT(srq_post_recv_func, __VA_ARGS__)
#define DAT_SRQ_QUERY(...)	      DAT_REDIRECT(srq_query_func, __VA_ARGS__)
#define DAT_SRQ_RESIZE(...)	      DAT_REDIRECT(srq_resize_func, __VA_ARGS__)
#define DAT_SRQ_SET_LW(...)	      DAT_REDIRECT(srq_set_lw_func, __VA_ARGS__)

#if DAT_VERSION_MAJOR >= 2
#define DAT_CNO_FD_CREATE(...)		  DAT_REDIRECT(cno_fd_create_func, __VA_ARGS__)
#define DAT_CNO_TRIGGER(...)		  DAT_REDIRECT(cno_trigger_func, __VA_ARGS__)
#define DAT_CSP_CREATE(...)		  DAT_REDIRECT(csp_create_func, __VA_ARGS__)
#define DAT_CSP_FREE(...)		  DAT_REDIRECT(csp_free_func, __VA_ARGS__)
#define DAT_CSP_QUERY(...)		  DAT_REDIRECT(csp_query_func, __VA_ARGS__)
#define DAT_EP_COMMON_CONNECT(...)	  DAT_REDIRECT(ep_common_connect_func, __VA_ARGS__)
#define DAT_EP_POST_RDMA_READ_TO_RMR(...) DAT_REDIRECT(ep_post_rdma_read_to_rmr_func, __VA_ARGS__)
#define DAT_EP_POST_SEND_WITH_INVALIDATE(...)                                                      \
	DAT_REDIRECT(ep_post_send_with_invalidate_func, __VA_ARGS__)
#define DAT_HANDLE_EXTENDEDOP(...) DAT_REDIRECT(handle_extendedop_func, __VA_ARGS__)
#define DAT_IA_HA_RELATED(...)	   DAT_REDIRECT(ia_ha_related_func, __VA_ARGS__)
#define DAT_RMR_CREATE_FOR_EP(...) DAT_REDIRECT(rmr_create_for_ep_func, __VA_ARGS__)
#endif

#endif
