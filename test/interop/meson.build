programs += shared_module('pause', 'pause.c', include_directories: includes, dependencies: dl_dep)

# Of scm and ucm, a sample. doc/testing.md has the commands for the whole lists.
ucm_sample = '=@(dtest-default|dtestcm-wait|dtestsrq-one|ud-dtestx)'
ours_sample = 'ours=@(dtest-default|dtestsrq-shared|ud-dtestx-multi)'
# They use fixed ports, so they are one test.
parts = [
  'rdmacm', 'ours', 'ofa-server', 'ofa-client', 'ofa-provider', 'ofa-alone',
  'scm', ours_sample, 'ofa-server=dtest-default', 'ofa-client=@(dtest-default|dtestcm-wait)',
  'scm-ib', 'ofa-server=ud-dtestsrq', 'ofa-client=ud-dtestsrq',
  'ucm', ours_sample, 'ofa-server' + ucm_sample, 'ofa-client' + ucm_sample,
]

tests = [
  {'run': ['test/interop/run', build_folder], 'seconds': 18},
  {'place': 'guest', 'run': ['test/interop/run-guest', build_folder, parts], 'seconds': 150},
]
