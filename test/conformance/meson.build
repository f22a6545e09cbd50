# Unoptimised, so that a failure's stack names every line. They also build faster.
fixture_options = ['optimization=0', 'b_lto=false']

fixture = static_library('fixture',
  'fixture/check.c', 'fixture/events.c', 'fixture/process.c', 'fixture/runner.c',
  'fixture/side.c', 'fixture/stack.c', 'fixture/traffic.c',
  include_directories: includes, dependencies: cunit,
  override_options: fixture_options)
dl_dep = cc.find_library('dl', required: false)
fixture_dep = declare_dependency(link_with: fixture, include_directories: includes,
  dependencies: [cunit, threads, libdat2_dep, dl_dep])

executable('conformance', 'main.c', 'support.c',
  'registry.c', 'ia.c', 'handle.c', 'lmr.c', 'rmr.c', 'evd.c', 'wait.c', 'cno.c',
  'ep.c', 'connect.c', 'private_data.c', 'disconnect.c', 'sp.c', 'cr.c',
  'post.c', 'send.c', 'rdma.c', 'srq.c', 'extension.c', 'datagram.c', 'guarantee.c',
  'mpi.c', 'threads.c', 'lifetime.c', 'ipv6.c', 'network.c',
  dependencies: fixture_dep, override_options: fixture_options)
executable('plugin-host', 'plugin_host.c', include_directories: includes, dependencies: dl_dep)
