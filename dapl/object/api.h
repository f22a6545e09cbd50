/* The DAT calls. Each has the name and the type of its member of DAT_PROVIDER. */
#ifndef REDAPL_OBJECT_API_H
#define REDAPL_OBJECT_API_H

#include "dapl/os/base.h"

#include <dat2/dat_registry.h>

/* clang-format off */
#define DAT_CALLS(X) \
	X(ia_open) X(ia_query) X(ia_close) X(ia_ha_related) X(set_consumer_context) \
	X(get_consumer_context) X(get_handle_type) X(cno_create) X(cno_fd_create) \
	X(cno_modify_agent) X(cno_query) X(cno_wait) X(cno_trigger) X(cno_free) X(cr_query) \
	X(cr_accept) X(cr_reject) X(cr_handoff) X(evd_create) X(evd_query) X(evd_modify_cno) \
	X(evd_enable) X(evd_disable) X(evd_set_unwaitable) X(evd_clear_unwaitable) X(evd_wait) \
	X(evd_dequeue) X(evd_resize) X(evd_post_se) X(evd_free) X(ep_create) \
	X(ep_create_with_srq) X(ep_query) X(ep_modify) X(ep_get_status) X(ep_connect) \
	X(ep_dup_connect) X(ep_common_connect) X(ep_disconnect) X(ep_reset) X(ep_post_send) \
	X(ep_post_send_with_invalidate) X(ep_post_recv) X(ep_post_rdma_read) \
	X(ep_post_rdma_read_to_rmr) X(ep_post_rdma_write) X(ep_recv_query) X(ep_set_watermark) \
	X(ep_free) X(pz_create) X(pz_query) X(pz_free) X(lmr_create) X(lmr_query) \
	X(lmr_sync_rdma_read) X(lmr_free) X(rmr_create) X(rmr_create_for_ep) X(rmr_query) \
	X(rmr_bind) X(rmr_free) X(psp_create) X(psp_create_any) X(psp_query) X(psp_free) \
	X(rsp_create) X(rsp_query) X(rsp_free) X(csp_create) X(csp_query) X(csp_free) \
	X(srq_create) X(srq_post_recv) X(srq_query) X(srq_resize) X(srq_set_lw) X(srq_free) \
	X(handle_extendedop)
/* clang-format on */

#define DECLARE_CALL(name) __typeof__(*(DAT_PROVIDER){ 0 }.name##_func) name;
DAT_CALLS(DECLARE_CALL)

#endif
