executable('bare-socket', 'bare-socket.c', histogram_source, include_directories: includes)
executable('footprint', 'footprint.c', 'pair.c', include_directories: includes,
  dependencies: libdat2_dep)
executable('calls', 'calls.c', 'pair.c', include_directories: includes, dependencies: libdat2_dep)
