common = static_library('common',
  'address.c', 'log.c', 'netif.c', 'netif_parameter.c', 'rdma_links.c', 'settings.c', 'shortage.c',
  c_args: strict_args,
  gnu_symbol_visibility: 'hidden',
  include_directories: includes,
  dependencies: threads,
  pic: true)

common_dep = declare_dependency(link_with: common, include_directories: includes,
                                dependencies: threads)
