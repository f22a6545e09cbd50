common = static_library('common',
  'address.c', 'call.c', 'log.c', 'log_repeats.c', 'memfd.c', 'netif.c', 'netif_parameter.c',
  'rdma_ports.c', 'settings.c', 'shortage.c', 'text.c',
  c_args: strict_args,
  gnu_symbol_visibility: 'hidden',
  include_directories: includes,
  dependencies: threads,
  pic: true)

common_dep = declare_dependency(link_with: common, include_directories: includes,
                                dependencies: threads)
