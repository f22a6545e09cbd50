# Pure functions, which tests and fuzzers also build on their own.
tcp_wire_sources = files(
  'wire/ack.c', 'wire/crc32c.c', 'wire/frame.c', 'wire/mpa.c', 'wire/terminate.c')

tcp_sources = tcp_wire_sources + files(
  'memory/copy.c', 'memory/keys.c', 'memory/loan.c', 'memory/mr.c',
  'stream/linger.c', 'stream/shm.c', 'stream/unix_socket.c',
  'rdmap/batch.c', 'rdmap/compose.c', 'rdmap/deliver.c', 'rdmap/fail.c', 'rdmap/input.c',
  'rdmap/local_input.c', 'rdmap/local_output.c',
  'rdmap/recv_queue.c', 'rdmap/rnr_queue.c', 'rdmap/scratch.c', 'rdmap/send_queue.c',
  'rdmap/transmit.c',
  'progress/coalesce.c', 'progress/exit.c', 'progress/interface.c', 'progress/keepalive.c',
  'progress/lease.c', 'progress/poll_set.c', 'progress/poller.c', 'progress/recent.c',
  'progress/scan.c',
  'cm/accept.c', 'cm/connect.c', 'cm/handshake.c', 'cm/listener.c', 'cm/rendezvous.c',
  'cq.c', 'device.c', 'post.c', 'qp.c')

libdapltcp = shared_library('dapltcp', provider_common_sources, socket_sources, tcp_sources,
  c_args: strict_args,
  gnu_symbol_visibility: 'hidden',
  dependencies: core_dep,
  link_args: provider_link_args,
  soversion: '2',
  install: true)
