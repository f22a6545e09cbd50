provider_common_sources = files(
  'hello.c', 'ip.c', 'listen.c', 'port_range.c', 'qualifier.c')
socket_sources = files('acceptor.c', 'socket.c')
