version_parts = meson.project_version().split('.')

# -fexceptions: a cancelled thread must run the cleanup attributes that release the lock.
# Packing scalars into vector registers only lengthens the fast paths.
core_args = ['-fexceptions'] + cc.get_supported_arguments('-fno-tree-slp-vectorize')

core_sources = files(
  'os/clofork.c', 'os/exit.c', 'os/group.c', 'os/lock.c', 'os/loop.c', 'os/table.c', 'os/timer.c',
  'object/arena.c', 'object/device.c', 'object/handle.c', 'object/object.c',
  'memory/lmr.c', 'memory/pz.c', 'memory/rmr.c',
  'event/agent.c', 'event/cno.c', 'event/evd.c', 'event/queue.c', 'event/waiter.c', 'event/wqe.c',
  'transfer/bind.c', 'transfer/completion.c', 'transfer/dequeue.c', 'transfer/ep_state.c',
  'transfer/look.c', 'transfer/recv.c', 'transfer/send.c', 'transfer/srq.c', 'transfer/state.c',
  'transfer/watermark.c',
  'connection/connect.c', 'connection/connection.c', 'connection/cr.c', 'connection/datagram.c',
  'connection/ep.c', 'connection/ep_config.c', 'connection/failure.c', 'connection/lookup.c',
  'connection/probe.c', 'connection/sp.c',
  'ia/adapter.c', 'ia/attributes.c', 'ia/counters.c', 'ia/extension.c', 'ia/ia.c', 'ia/provider.c')

core = static_library('dapl', core_sources,
  c_args: strict_args + core_args + [
    '-DREDAPL_VERSION_MAJOR=' + version_parts[0], '-DREDAPL_VERSION_MINOR=' + version_parts[1]],
  include_directories: includes,
  dependencies: threads,
  gnu_symbol_visibility: 'hidden',
  pic: true)

core_dep = declare_dependency(
  link_whole: core,
  compile_args: core_args,
  include_directories: includes,
  dependencies: [common_dep, libdat2_dep, threads])

provider_link_args = library_link_args + [
  '-Wl,--version-script=' + meson.current_source_dir() / 'provider.map']
