histogram_source = files('histogram.c')

dat_perf = executable('dat-perf',
  'adapter.c', 'client.c', 'conn.c', 'fail.c', 'loops.c', 'main.c', 'options.c', 'plan.c',
  'transfer.c', histogram_source,
  c_args: [strict_args, '-DVERSION="@0@"'.format(meson.project_version())],
  include_directories: includes,
  dependencies: [common_dep, libdat2_dep],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'))

install_man('dat-perf.1')
