executable('tcp-test', 'main.c', 'peer.c', 'hostile.c', tcp_wire_sources,
  'wire.c', 'handshake.c', 'bad_frame.c', 'bad_access.c', 'confirm.c', 'placement.c', 'hold.c',
  'silence.c', 'close.c', 'idle.c', 'address.c', 'capture.c',
  dependencies: fixture_dep, override_options: fixture_options)
