programs += executable('race', 'race/main.c', 'race/call.c', 'race/connections.c', 'race/groups.c',
  'race/operations.c', 'race/queues.c', 'race/round.c',
  dependencies: fixture_dep, override_options: ['b_lto=false'])

stress_support = static_library('stress-support', 'loss.c', 'stream.c', 'support.c',
  dependencies: fixture_dep, override_options: fixture_options)
stress = executable('stress', 'main.c', 'victim.c', 'suspended.c', 'link.c', 'scale.c', 'limits.c', 'all_to_all.c',
  link_with: stress_support, dependencies: fixture_dep, override_options: fixture_options)
programs += executable('far-host', 'far_host.c',
  link_with: stress_support, dependencies: fixture_dep, override_options: fixture_options)
programs += stress

run_race = ['test/stress/run-race', build_folder]
on_tcp = [stress, 'tcp-lo']
in_guest = [stress, 'ofa-v2-rdma0']
tests = [
  {'name': 'race', 'run': run_race, 'under': all_sanitizers, 'seconds': 4},
  {'name': 'peers', 'place': 'network', 'run': [on_tcp, '!link.*', '!scale.*', '!crowd.*'], 'under': all_sanitizers,
   'seconds': 25},
  {'name': 'scale', 'place': 'network', 'run': [on_tcp, 'scale.*'], 'under': all_sanitizers, 'seconds': 12},
  {'name': 'crowd', 'place': 'network', 'run': [on_tcp, 'crowd.*'], 'seconds': 5},
  {'name': 'race-over-tcp', 'run': [over_tcp, run_race], 'under': all_sanitizers, 'seconds': 4},
  {'name': 'peers-over-tcp', 'place': 'network', 'run': [over_tcp, on_tcp, '!link.*', '!scale.*', '!crowd.*'],
   'under': all_sanitizers, 'seconds': 25},
  {'name': 'scale-over-tcp', 'place': 'network', 'run': [over_tcp, on_tcp, 'scale.*', 'crowd.*'], 'seconds': 12},
  {'name': 'link', 'place': 'network', 'under': all_sanitizers, 'seconds': 25,
   'run': ['unshare', '--net', 'test/stress/two-namespaces', build_folder]},

  {'name': 'race', 'place': 'guest', 'run': run_race, 'under': all_sanitizers, 'alone': true},
  {'name': 'stopped', 'place': 'guest', 'run': [in_guest, 'stopped.*'], 'under': all_sanitizers, 'seconds': 30},
  {'name': 'killed', 'place': 'guest', 'run': [in_guest, 'killed.*'], 'under': all_sanitizers, 'seconds': 10},
  {'name': 'rest', 'place': 'guest', 'run': [in_guest, '!link.*', '!scale.*', '!stopped.*', '!killed.*'],
   'seconds': 10},
  # A thousand connections are slow to emulate, and this checks as many as scale.ten_times_* in the same way.
  {'name': 'scale', 'place': 'guest', 'run': [in_guest, 'scale.*', '!scale.ten_times_*'], 'alone': true},

  {'name': 'link', 'place': 'pair', 'run': ['test/stress/run-pair', build_folder, 'ofa-v2-rdma0'], 'seconds': 60},
]
