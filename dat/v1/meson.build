libdat1 = shared_library('dat', 'objects.c', 'status.c', 'transfer.c', 'unchanged.c',
  c_args: strict_args,
  gnu_symbol_visibility: 'hidden',
  dependencies: [common_dep, libdat2_dep, libdl],
  link_args: [library_link_args,
              '-Wl,--version-script=' + meson.current_source_dir() / 'libdat.map'],
  link_depends: 'libdat.map',
  version: '1.2.0',
  install: true,
  install_rpath: '$ORIGIN')
libdat1_dep = declare_dependency(link_with: libdat1, include_directories: includes)

configure_file(input: pc_template, output: 'dat.pc',
  configuration: pc_values + {'name': 'dat', 'api': '1.2'},
  install_dir: get_option('libdir') / 'pkgconfig')
