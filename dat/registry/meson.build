# dat-info reads dat.conf and finds libraries with the registry's own code.
libdl = cc.find_library('dl', required: false)
catalog = static_library('catalog', 'catalog.c', 'conf.c', 'library.c',
  c_args: [strict_args, '-DSYSCONFDIR="@0@"'.format(get_option('prefix') / get_option('sysconfdir'))],
  gnu_symbol_visibility: 'hidden',
  dependencies: [common_dep, libdl],
  pic: true)
catalog_dep = declare_dependency(link_with: catalog, dependencies: [common_dep, libdl])

# The version script hides all but the API. Calls within the library stay within it, whatever
# libdat exports under the same names.
libdat2 = shared_library('dat2', 'adapters.c', 'dispatch.c', 'inquiry.c', 'providers.c',
  'strerror.c',
  c_args: strict_args,
  dependencies: catalog_dep,
  link_args: [library_link_args, '-Wl,-Bsymbolic-functions',
              '-Wl,--version-script=' + meson.current_source_dir() / 'libdat2.map'],
  link_depends: 'libdat2.map',
  version: '2.0.0',
  install: true)
libdat2_dep = declare_dependency(link_with: libdat2, include_directories: includes)

# Outside /usr the prefix is found from the file's own place, so that the tree can be moved.
pc_prefix = '${pcfiledir}/..'
foreach _ : get_option('libdir').split('/')
  pc_prefix += '/..'
endforeach
pc_template = files('dat.pc.in')
pc_values = {
  'prefix': get_option('prefix') == '/usr' ? '/usr' : pc_prefix,
  'libdir': get_option('libdir'),
  'includedir': get_option('includedir'),
  'version': meson.project_version(),
}
configure_file(input: pc_template, output: 'dat2.pc',
  configuration: pc_values + {'name': 'dat2', 'api': '2.0'},
  install_dir: get_option('libdir') / 'pkgconfig')
