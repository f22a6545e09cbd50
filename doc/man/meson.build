install_man('dat-info.1', 'dat.conf.5', 'dat.7')

# One page an object, and a link to it for each of its calls.
api_pages = {
  'registry': ['registry_list_providers', 'registry_providers_related', 'registry_add_provider',
    'registry_remove_provider', 'strerror'],
  'ia': ['ia_open', 'ia_openv', 'ia_query', 'ia_close', 'get_handle_type', 'set_consumer_context',
    'get_consumer_context'],
  'pz': ['pz_create', 'pz_query', 'pz_free'],
  'lmr': ['lmr_create', 'lmr_query', 'lmr_free', 'lmr_sync_rdma_read', 'lmr_sync_rdma_write'],
  'rmr': ['rmr_create', 'rmr_create_for_ep', 'rmr_bind', 'rmr_query', 'rmr_free'],
  'evd': ['evd_create', 'evd_dequeue', 'evd_wait', 'evd_post_se', 'evd_set_unwaitable',
    'evd_clear_unwaitable', 'evd_resize', 'evd_query', 'evd_free'],
  'cno': ['cno_create', 'cno_fd_create', 'cno_wait', 'cno_trigger', 'cno_modify_agent',
    'cno_query', 'cno_free', 'evd_modify_cno', 'evd_enable', 'evd_disable'],
  'ep': ['ep_create', 'ep_modify', 'ep_query', 'ep_get_status', 'ep_connect', 'ep_dup_connect',
    'ep_common_connect', 'ep_disconnect', 'ep_reset', 'ep_free'],
  'dto': ['ep_post_send', 'ep_post_recv', 'ep_post_rdma_write', 'ep_post_rdma_read',
    'ep_post_send_with_invalidate', 'ep_post_rdma_read_to_rmr'],
  'srq': ['srq_create', 'ep_create_with_srq', 'srq_post_recv', 'srq_set_lw', 'srq_resize',
    'srq_query', 'srq_free', 'ep_recv_query', 'ep_set_watermark'],
  'sp': ['psp_create', 'psp_create_any', 'psp_query', 'psp_free', 'rsp_create', 'rsp_query',
    'rsp_free', 'csp_create', 'csp_query', 'csp_free'],
  'cr': ['cr_query', 'cr_accept', 'cr_reject', 'cr_handoff'],
  'extension': ['extension_op'],
}
foreach page, calls : api_pages
  install_man('dat_@0@.3'.format(page))
  foreach call : calls
    configure_file(input: 'link.3.in', output: 'dat_@0@.3'.format(call), configuration: {'page': page},
                   install_dir: get_option('mandir') / 'man3')
  endforeach
endforeach
