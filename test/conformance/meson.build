executable('conformance', 'main.c',
  'registry.c', 'ia.c', 'handle.c', 'lmr.c', 'rmr.c', 'evd.c', 'wait.c', 'cno.c',
  'ep.c', 'connect.c', 'private_data.c', 'disconnect.c', 'sp.c', 'cr.c',
  'post.c', 'send.c', 'rdma.c', 'srq.c', 'extension.c', 'datagram.c', 'guarantee.c',
  'mpi.c', 'threads.c', 'lifetime.c', 'ipv6.c', 'network.c',
  dependencies: fixture_dep, override_options: fixture_options)
executable('plugin-host', 'plugin_host.c', include_directories: includes, dependencies: dl_dep)
