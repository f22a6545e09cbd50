infiniband_model = shared_library('infiniband-model', 'cm.c', 'subnet.c', 'verbs.c',
  c_args: interposer_args, include_directories: includes, override_options: ['b_lto=false'],
  link_args: ['-Wl,--no-as-needed', '-libverbs'],
  dependencies: [dl_dep, threads, ibverbs, rdmacm.partial_dependency(compile_args: true, includes: true)])
infiniband_test = executable('infiniband-test', 'cases.c', 'failover.c', '../main.c', '../leaks.c',
  '../sweep.c', link_with: [interposer, infiniband_model],
  dependencies: [fixture_dep, fault_deps], override_options: fixture_options)
programs += infiniband_test

modelled = ['env', 'LD_PRELOAD=' + infiniband_model.full_path()]
tests += [
  {'name': 'infiniband', 'place': 'guest', 'run': [infiniband_test, 'ofa-v2-rdma0', '!failover.*'],
   'seconds': 10},
  {'name': 'failover', 'place': 'guest', 'run': [infiniband_test, 'ofa-v2-rdma0', 'failover.*'],
   'alone': true},
  {'name': 'infiniband-conformance', 'place': 'guest', 'seconds': 15,
   'run': [modelled, conformance, 'ofa-v2-rdma0', 'connect.*', 'private_data.*', 'datagram.*',
     '!connect.storm_*', '!connect.idle_*', '!datagram.reaches_its_own_*']},
]
