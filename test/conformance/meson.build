# dat-check runs these at a site, so they change nothing on the host and send to no other.
harmless_cases = static_library('harmless-cases',
  'registry.c', 'ia.c', 'handle.c', 'lmr.c', 'rmr.c', 'evd.c', 'wait.c', 'cno.c',
  'ep.c', 'connect.c', 'private_data.c', 'disconnect.c', 'sp.c', 'cr.c',
  'post.c', 'send.c', 'rdma.c', 'srq.c', 'extension.c', 'datagram.c', 'guarantee.c',
  'as_ofa.c', 'backlog.c', 'leaving.c', 'mpi.c', 'threads.c', 'lifetime.c', 'joining.c',
  dependencies: fixture_dep, override_options: fixture_options)
if get_option('tests').disabled()
  subdir_done()
endif

conformance = executable('conformance', 'main.c', 'linear.c', 'ipv6.c', 'network.c', 'log.c', 'port_range.c',
  'early_send.c',
  link_whole: harmless_cases, dependencies: fixture_dep, override_options: fixture_options)
# OFA's registry lacks some of the functions that the other files name.
programs += executable('as-ofa', 'main.c', 'as_ofa.c',
  dependencies: fixture_dep, override_options: fixture_options)
programs += executable('plugin-host', 'plugin_host.c', include_directories: includes, dependencies: dl_dep)
free_hook = executable('free-hook', 'main.c', 'free_hook.c',
  dependencies: fixture_dep, override_options: fixture_options)
programs += [conformance, free_hook]

in_guest = [conformance, '--scratch-network', 'ofa-v2-rdma0']
with_threads = ['threads.*', 'joining.*', 'cancel.*', 'guarantee.*', 'wait.*', 'cno.*']
tests = [
  {'run': ['test/conformance/run', build_folder], 'under': all_sanitizers, 'seconds': 40},
  {'name': 'over-tcp', 'run': [over_tcp, conformance, 'tcp-lo', '!network.*', '!linear.*'],
   'under': ['address'], 'seconds': 40},
  {'name': 'two-copies', 'seconds': 5, 'under': ['address'],
   'run': ['env', 'DAPL_TCP_SHM_PULL=0', 'DAPL_TCP_SHM_RING=16384', conformance, 'tcp-lo', 'send.*', 'rdma.*',
           'guarantee.*', 'leaving.*', 'protection.*']},
  {'name': 'linear', 'run': [conformance, 'tcp-lo', 'linear.*'], 'under': ['address'], 'seconds': 10},
  {'name': 'network', 'place': 'network', 'under': all_sanitizers,
   'run': [conformance, '--scratch-network', 'tcp-lo', 'network.*']},
  {'name': 'network-over-tcp', 'place': 'network',
   'run': [over_tcp, conformance, '--scratch-network', 'tcp-lo', 'network.*']},
  {'name': 'threads-over-tcp', 'under': ['thread'], 'only': true, 'seconds': 10,
   'run': [over_tcp, conformance, 'tcp-lo', with_threads]},
  # A sanitizer has its own free().
  {'name': 'free-hook', 'run': [free_hook, 'tcp-lo']},

  {'name': 'free-hook', 'place': 'guest', 'run': [free_hook, 'ofa-v2-rdma0'], 'seconds': 20},
  {'name': 'a-l', 'place': 'guest', 'run': [in_guest, '[a-l]*', '!linear.*', '!leaving.*'],
   'under': ['address'], 'seconds': 50},
  {'name': 'm-z', 'place': 'guest', 'run': [in_guest, '![a-l]*', '!network.*'], 'under': ['address'],
   'seconds': 40},
  {'name': 'threads', 'place': 'guest', 'run': [in_guest, with_threads, 'connect.*', 'disconnect.*'],
   'under': ['thread'], 'only': true, 'seconds': 50},
  {'name': 'linear', 'place': 'guest', 'run': [in_guest, 'linear.*'], 'seconds': 10},
  {'name': 'network', 'place': 'guest', 'run': [in_guest, 'network.*'], 'under': all_sanitizers,
   'alone': true},
  # A receiver could leave before Soft-RoCE has acknowledged the message that it has seen.
  {'name': 'leaving', 'place': 'guest', 'run': ['test/vm/on-one-cpu', in_guest, 'leaving.*'],
   'under': all_sanitizers, 'alone': true},
]
