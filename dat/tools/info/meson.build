executable('dat-info', 'diagnose.c', 'main.c', 'output.c', 'report.c', 'templates.c',
  c_args: [strict_args, '-DVERSION="@0@"'.format(meson.project_version())],
  dependencies: [catalog_dep, libdat2_dep],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'))
