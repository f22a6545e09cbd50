# Pure functions, which tests and fuzzers also build on their own.
tcp_wire_sources = files('crc32c.c', 'frame.c', 'mpa.c', 'terminate.c')

tcp_sources = tcp_wire_sources + files(
  'accept.c', 'batch.c', 'compose.c', 'connect.c', 'cq.c', 'deliver.c', 'device.c', 'engine.c',
  'exit.c', 'handshake.c', 'hold.c', 'input.c', 'interface.c', 'keys.c', 'lease.c', 'linger.c',
  'link.c', 'listener.c', 'memory.c', 'pace.c', 'place.c', 'receives.c', 'requests.c', 'socket.c',
  'transmit.c', 'watchdog.c')

libdapltcp = shared_library('dapltcp', tcp_sources,
  c_args: strict_args,
  gnu_symbol_visibility: 'hidden',
  dependencies: core_dep,
  link_args: provider_link_args,
  soversion: '2',
  install: true)
