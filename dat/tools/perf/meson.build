histogram_source = files('histogram.c')

executable('dat-perf',
  'adapter.c', 'client.c', 'connection.c', 'fail.c', 'latency.c', 'link.c', 'main.c', 'options.c',
  'pattern.c', 'plan.c', 'report.c', 'setup.c', 'stream.c', 'target.c', 'tests.c', 'transfer.c',
  'values.c', histogram_source,
  c_args: [strict_args, '-DVERSION="@0@"'.format(meson.project_version())],
  include_directories: includes,
  dependencies: [common_dep, libdat2_dep],
  install: true)

install_man('dat-perf.1')
