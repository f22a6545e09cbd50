dat_check = executable('dat-check',
  'channel.c', 'describe.c', 'left_out.c', 'main.c', 'remote.c', 'report.c', 'run.c',
  'across/ends.c', 'across/carry.c', 'across/connections.c', 'across/transfers.c', 'across/windows.c',
  'across/extensions.c',
  c_args: '-DVERSION="@0@"'.format(meson.project_version()),
  link_whole: harmless_cases, dependencies: [common_dep, fixture_dep],
  override_options: fixture_options,
  # So that the stack of a stripped copy still names the fixture's functions.
  export_dynamic: true,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'))

install_man('dat-check.1')
