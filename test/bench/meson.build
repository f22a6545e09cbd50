executable('bare-socket', 'bare-socket.c', histogram_source, include_directories: includes)
executable('footprint', 'footprint.c', 'pair.c', include_directories: includes,
  dependencies: libdat2_dep)
executable('calls', 'calls.c', 'pair.c', include_directories: includes, dependencies: libdat2_dep)
executable('calls-dat1', 'calls.c', 'pair.c', include_directories: includes,
  c_args: '-DUSE_DAT1', dependencies: libdat1_dep)
executable('threads', 'threads.c', 'threads_stall.c', 'threads_traffic.c', 'pair.c',
  include_directories: includes, dependencies: [libdat2_dep, threads])
