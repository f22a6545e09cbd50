hangs_test = executable('hangs-test', 'look.c', 'staged.c', 'modes.c', 'guards.c', '../conformance/main.c',
  dependencies: fixture_dep, override_options: fixture_options)
programs += hangs_test

hangs = ['env', 'DAT_INFO=' + build_folder / 'stage/bin/dat-info', hangs_test]
tests = [
  {'run': [hangs, 'tcp-lo'], 'under': all_sanitizers, 'seconds': 10},
  {'name': 'over-tcp', 'run': ['env', 'DAPL_TCP_SHM=0', hangs, 'tcp-lo', 'hang.sends_*', 'hang.stopped_*']},
  # The modes and the guards are dat-info's own or the core's, which are the same for every provider.
  {'place': 'guest', 'run': [hangs, 'ofa-v2-rdma0', 'hang.*'], 'seconds': 15},
]
# A manager only names the path and the two ends.
foreach manager : ['scm', 'ucm']
  tests += {'name': manager, 'place': 'guest',
            'run': ['test/managers/on', manager, build_folder, hangs, 'ADAPTER', 'hang.sends_wait_for_a_receive']}
endforeach
