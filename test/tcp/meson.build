local_peer_sources = files('local_peer.c', '../../providers/tcp/stream/shm.c', '../../dat/common/memfd.c')
tcp_test = executable('tcp-test', 'main.c', 'peer.c', 'hostile.c', tcp_wire_sources,
  'wire.c', 'handshake.c', 'bad_frame.c', 'bad_access.c', 'confirm.c', 'placement.c', 'hold.c',
  'silence.c', 'close.c', 'idle.c', 'address.c', 'capture.c',
  local_peer_sources, 'local_path.c', 'local_loans.c', 'local_hostile.c',
  dependencies: fixture_dep, override_options: fixture_options)
programs += tcp_test

one_port = ['sh', '-c', 'echo 40000 40000 >/proc/sys/net/ipv4/ip_local_port_range && exec "$@"', 'sh']
tests = [
  {'run': [over_tcp, tcp_test, '!one_port.*', '!address.*', '!capture.*', '!local.*'],
   'under': all_sanitizers, 'seconds': 15},
  {'name': 'local', 'run': [tcp_test, 'local.*', 'placement.*', 'idle.*'], 'under': all_sanitizers, 'seconds': 10},
  {'name': 'one-port', 'place': 'network', 'run': [one_port, over_tcp, tcp_test, 'one_port.*'],
   'under': all_sanitizers},
  {'name': 'address', 'place': 'network', 'run': [tcp_test, 'address.*'], 'under': all_sanitizers},
  {'name': 'tshark', 'place': 'network', 'run': ['test/tcp/run-tshark', tcp_test], 'under': all_sanitizers},
]
