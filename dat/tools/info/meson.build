dat_info = executable('dat-info', 'advice.c',
  'diagnose.c', 'main.c', 'output.c', 'report.c', 'same_host.c', 'templates.c',
  'findings.c', 'look.c', 'names.c', 'pairing.c', 'process.c', 'process_json.c', 'process_text.c', 'sample.c',
  c_args: [strict_args, '-DVERSION="@0@"'.format(meson.project_version())],
  dependencies: [catalog_dep, libdat2_dep],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'))
