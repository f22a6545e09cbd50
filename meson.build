project('redapl', 'c',
  version: '1.0.0',
  license: 'BSD-2-Clause',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'b_lto=true', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

# For the product. Tests are held to the plain warning level.
strict_args = cc.get_supported_arguments(
  '-Wconversion', '-Wformat=2', '-Wmissing-prototypes', '-Wshadow', '-Wstrict-prototypes',
  '-Wundef', '-Wvla', '-Wwrite-strings')

# nodelete: unloading librdmacm leaks descriptors, and our threads may outlive a dlclose.
library_link_args = ['-Wl,-z,nodelete']

includes = include_directories('.', 'dat/include')
threads = dependency('threads')
ibverbs = dependency('libibverbs', required: get_option('rdmacm'))
rdmacm = dependency('librdmacm', required: get_option('rdmacm'))
have_rdma_core = ibverbs.found() and rdmacm.found()
cunit = dependency('cunit', required: get_option('tests'))

subdir('dat')
subdir('dapl')
subdir('providers/tcp')
if have_rdma_core
  subdir('providers/rdmacm')
endif
subdir('doc/man')
if cunit.found()
  subdir('test')
endif
