shared_module('corrupt', 'corrupt.c',
  name_prefix: '',
  include_directories: includes,
  dependencies: cc.find_library('dl', required: false))

executable('histogram-test', 'histogram-test.c', histogram_source, include_directories: includes)

# For the guest, where a compiler is slow. On the host, `run` builds it as a user would.
executable('hello', '../../examples/hello.c', dependencies: libdat2_dep)
