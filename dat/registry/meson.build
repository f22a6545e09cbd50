# The registry knows the stock file's lines, to tell them from a site's.
stock_text = run_command('cat', files('dat.conf'), check: true).stdout()
stock_text = '\\n'.join('\\"'.join(stock_text.split('"')).split('\n'))
configure_file(output: 'stock_text.h', configuration: {'STOCK_TEXT': '"' + stock_text + '"'})
install_data('dat.conf', 'place-dat-conf', install_dir: get_option('datadir') / 'redapl')
sysconfdir = get_option('prefix') / get_option('sysconfdir')
meson.add_install_script('place-dat-conf', sysconfdir)

# dat_strerror takes its names from the enumerators in the header.
return_names = []
foreach line : run_command('cat', files('../include/dat2/dat_error.h'), check: true).stdout().split('\n')
  if line.startswith('\tDAT_')
    return_names += '{ @0@, "@0@" }'.format(line.split()[0].strip(','))
  endif
endforeach
configure_file(output: 'return_names.h', configuration: {'RETURN_NAMES': ', '.join(return_names)})

# dat-info reads dat.conf and finds libraries with the registry's own code.
libdl = cc.find_library('dl', required: false)
catalog = static_library('catalog', 'builtin.c', 'catalog.c', 'conf.c', 'library.c', 'listing.c',
  'stock.c',
  c_args: [strict_args, '-DSYSCONFDIR="@0@"'.format(sysconfdir)],
  gnu_symbol_visibility: 'hidden',
  dependencies: [common_dep, libdl],
  pic: true)
catalog_dep = declare_dependency(link_with: catalog, dependencies: [common_dep, libdl])

# The version script hides all but the API. Calls within the library stay within it, whatever
# libdat exports under the same names.
libdat2 = shared_library('dat2', 'absence.c', 'adapters.c', 'dispatch.c', 'inquiry.c', 'providers.c',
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
