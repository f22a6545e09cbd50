tests = []
if have_rdma_core
  socket_test = executable('socket-test', 'scm.c', '../conformance/main.c',
    dependencies: fixture_dep, override_options: fixture_options)
  paths_test = executable('paths-test', 'paths.c', '../fault/main.c', '../fault/leaks.c',
    '../fault/sweep.c', link_with: [interposer, infiniband_model],
    dependencies: [fixture_dep, fault_deps], override_options: fixture_options)
  programs += [socket_test, paths_test]

  tests += [
    {'name': 'lines', 'place': 'guest', 'run': ['test/managers/lines', build_folder], 'alone': true},
    {'name': 'scm/socket', 'place': 'guest', 'under': ['address'],
     'run': ['test/managers/on', 'scm', build_folder, socket_test, 'ADAPTER']},
    {'name': 'scm/routed', 'place': 'pair', 'run': ['test/managers/routed', build_folder]},
    {'name': 'ucm/lossy-storm', 'place': 'guest', 'alone': true,
     'run': ['test/managers/on', 'ucm', build_folder, 'env', 'IB_MODEL_DROP_PERCENT=10', stress, 'ADAPTER',
             'scale.a_thousand_*']},
  ]

  # The other folders' suites. doc/testing.md has the parts that are run by hand.
  conforming = [conformance, '--scratch-network', 'ADAPTER']
  handshakes = ['connect.*', 'cr.*', 'datagram.*', 'disconnect.*', 'exit.*', 'private_data.*', 'psp.*']
  suites = [
    {'name': 'a-l', 'run': [conforming, '[a-l]*', '!linear.*', '!leaving.*'], 'seconds': 50},
    {'name': 'm-z', 'run': [conforming, '![a-l]*', '!network.*'], 'seconds': 40},
    {'name': 'network', 'run': [conforming, 'network.*'], 'alone': true},
    {'name': 'leaving', 'run': ['test/vm/on-one-cpu', conforming, 'leaving.*'], 'alone': true},
    {'name': 'handshakes', 'run': [conforming, handshakes], 'under': ['address'], 'only': true},
    {'name': 'sweeps', 'seconds': 50,
     'run': ['env', 'DAPL_UCM_QP_SIZE=16', 'test/fault/run', build_folder, 'ADAPTER', 'failing.open', 'failing.connect_and_disconnect',
             'failing.reject', 'rdma_failing.*', 'async.*', '!async.address_change_*']},
    {'name': 'peers', 'run': [stress, 'ADAPTER', '!link.*', '!scale.*'], 'seconds': 80},
    {'name': 'race', 'run': [run_race, 'ADAPTER'], 'under': all_sanitizers, 'alone': true},
  ]
  foreach manager, letter : {'scm': 's', 'ucm': 'u'}
    tests += {'name': manager + '/paths', 'place': 'guest', 'run': [paths_test, 'ofa-v2-rxe0-1' + letter]}
    foreach suite : suites
      tests += suite + {'name': manager + '/' + suite['name'], 'place': 'guest',
                        'run': ['test/managers/on', manager, build_folder, suite['run']]}
    endforeach
  endforeach
endif
