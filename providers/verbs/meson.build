verbs_sources = files(
  'async.c', 'context.c', 'cq.c', 'describe.c', 'device.c', 'memory.c', 'notify.c', 'poll.c',
  'port.c', 'post.c', 'qp.c', 'quirks.c', 'rnr_pause.c', 'srq.c',
  'targets.c', 'trial.c', 'worker.c')
cma_sources = files(
  'cma/accept.c', 'cma/conn.c', 'cma/connect.c', 'cma/device.c', 'cma/framing.c', 'cma/id.c',
  'cma/failover.c', 'cma/handshake.c',
  'cma/qp.c', 'cma/request.c', 'cma/resolve.c', 'cma/sidr.c', 'cma/status.c', 'cma/ud.c')

verbs = static_library('verbs', verbs_sources,
  c_args: strict_args,
  dependencies: [core_dep.partial_dependency(compile_args: true, includes: true), ibverbs],
  gnu_symbol_visibility: 'hidden',
  pic: true)

libdaplofa = shared_library('daplofa', provider_common_sources, cma_sources,
  c_args: strict_args,
  link_whole: verbs,
  dependencies: [core_dep, ibverbs, rdmacm],
  gnu_symbol_visibility: 'hidden',
  link_args: provider_link_args,
  version: '2.0.0',
  install: true)

dcm_sources = files('dcm/conn.c', 'dcm/message.c', 'dcm/port.c', 'dcm/qp.c', 'dcm/ud.c')
managers = {
  'scm': provider_common_sources + socket_sources + files(
    'scm/accept.c', 'scm/connect.c', 'scm/device.c', 'scm/listener.c', 'scm/socket_conn.c'),
  'ucm': files(
    'ucm/channel.c', 'ucm/conn.c', 'ucm/device.c', 'ucm/exchange.c', 'ucm/listener.c', 'ucm/match.c'),
}
rdma_providers = [libdaplofa]
foreach name, sources : managers
  rdma_providers += shared_library('daplo' + name, dcm_sources, sources,
    c_args: strict_args,
    link_whole: verbs,
    dependencies: [core_dep, ibverbs],
    gnu_symbol_visibility: 'hidden',
    link_args: library_link_args + [
      '-Wl,--version-script=' + meson.current_source_dir() / 'dcm/provider.map'],
    version: '2.0.0',
    install: true)
endforeach
