version_parts = meson.project_version().split('.')

# -fexceptions: a cancelled thread must run the cleanup attributes that release the lock.
# Packing scalars into vector registers only lengthens the fast paths.
core_args = ['-fexceptions'] + cc.get_supported_arguments('-fno-tree-slp-vectorize')

core = static_library('dapl',
  'adapter.c', 'async.c', 'attributes.c', 'cno.c', 'completion.c', 'connect.c', 'connection.c',
  'counters.c', 'cr.c', 'datagram.c', 'dequeue.c', 'device.c', 'ep.c', 'ep_config.c', 'evd.c',
  'extension.c', 'failure.c', 'hello.c', 'ia.c', 'lmr.c', 'lock.c', 'loop.c', 'notice.c',
  'object.c', 'provider.c', 'pz.c', 'receive.c', 'request.c', 'rmr.c', 'sleep.c', 'sp.c',
  'srq.c', 'state.c', 'timer.c', 'watermark.c', 'work.c',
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
