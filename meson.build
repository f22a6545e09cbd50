project('redapl', 'c',
  version: '1.1.0',
  license: 'BSD-2-Clause',
  meson_version: '>= 0.55',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'b_lto=true', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
# LD_LIBRARY_PATH must win over a run path. Not every linker has that as its default.
add_project_link_arguments('-Wl,--enable-new-dtags', language: 'c')

# For the product. Tests are held to the plain warning level.
strict_args = cc.get_supported_arguments(
  '-Wformat=2', '-Wmissing-prototypes', '-Wshadow', '-Wstrict-prototypes', '-Wundef', '-Wvla',
  '-Wwrite-strings')
# An older gcc warns of every sum of narrow values, and of what designated initialisers leave out.
if cc.get_id() == 'gcc' and cc.version().version_compare('< 11')
  add_project_arguments('-Wno-missing-field-initializers', language: 'c')
else
  strict_args += '-Wconversion'
endif

# nodelete: unloading librdmacm leaks descriptors, and our threads may outlive a dlclose.
library_link_args = ['-Wl,-z,nodelete']

includes = include_directories('.', 'dat/include')
threads = dependency('threads')
build_folder = meson.current_build_dir()
source_folder = meson.current_source_dir()

# The floors are EL7's, with a compiler from its devtoolset.
if cc.get_id() == 'gcc' and cc.version().version_compare('< 8')
  error('gcc @0@ is too old: redapl needs 8 or later, such as devtoolset-8'.format(cc.version()))
endif
glibc_minor = cc.get_define('__GLIBC_MINOR__', prefix: '#include <features.h>')
if glibc_minor != '' and glibc_minor.to_int() < 17
  error('glibc 2.@0@ is too old: redapl needs 2.17 or later'.format(glibc_minor))
endif
if not cc.has_member('struct tcp_info', 'tcpi_segs_in', prefix: '#include <linux/tcp.h>')
  error('the kernel headers are too old: redapl needs those of EL7.9, or of Linux 4.2 or later')
endif

# Older releases of rdma-core have no pkg-config files. The third number of a version is the release.
ibverbs = dependency('libibverbs', required: false)
rdmacm = dependency('librdmacm', required: false)
if not ibverbs.found() or not rdmacm.found()
  rdma_core_lack = 'pkg-config finds no libibverbs and librdmacm'
elif ibverbs.version().version_compare('< 1.5.22')
  rdma_core_lack = 'libibverbs @0@ is too old'.format(ibverbs.version())
else
  rdma_core_lack = ''
endif
have_rdma_core = rdma_core_lack == '' and not get_option('rdmacm').disabled()
rdma_core_lack += ': RDMA devices need rdma-core 22 or later'
if not have_rdma_core and get_option('rdmacm').enabled()
  error(rdma_core_lack)
elif not have_rdma_core and get_option('rdmacm').auto()
  warning(rdma_core_lack + ', so only the tcp provider is built')
endif

subdir('dat')
subdir('dapl')
subdir('providers/common')
subdir('providers/tcp')
if have_rdma_core
  subdir('providers/verbs')
endif
subdir('doc/man')
subdir('test')
