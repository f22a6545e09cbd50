programs += shared_module('corrupt', 'corrupt.c',
  name_prefix: '',
  include_directories: includes,
  dependencies: cc.find_library('dl', required: false))

programs += shared_module('faulty', 'dat-check/faulty.c',
  name_prefix: '', include_directories: includes, dependencies: dl_dep)

programs += executable('histogram-test', 'histogram-test.c', histogram_source, include_directories: includes)

# For the guest, where a compiler is slow. On the host, `run` builds it as a user would.
programs += executable('hello', '../../examples/hello.c', dependencies: libdat2_dep)

tests = [
  {'run': ['test/tools/run', build_folder], 'under': ['address'], 'seconds': 20},
  # Both ends spin, and give up on a peer that is silent for two seconds.
  {'place': 'guest', 'run': ['test/tools/run-guest', build_folder], 'alone': true},
  {'name': 'dat-check', 'place': 'network', 'run': ['test/tools/dat-check/run', build_folder], 'under': ['address'],
   'seconds': 10},
  {'name': 'dat-check', 'place': 'guest', 'run': ['test/tools/dat-check/run-guest', build_folder]},
  {'name': 'dat-check', 'place': 'pair', 'run': ['test/tools/dat-check/run-pair', build_folder]},
]
