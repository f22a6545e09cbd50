# test/fuzz/fuzz instruments the whole build for libFuzzer. Any other build only replays files.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
driver = declare_dependency(include_directories: includes,
  sources: fuzzing ? [] : 'replay.c',
  link_args: fuzzing ? '-fsanitize=fuzzer' : [])

executable('fuzz-conf', 'conf.c', '../../dat/registry/conf.c', dependencies: driver)
executable('fuzz-hello', 'hello.c', '../../dapl/hello.c', '../../providers/rdmacm/framing.c',
  dependencies: driver)
executable('fuzz-iwarp', 'iwarp.c', 'arena.c', '../tcp/peer.c', tcp_wire_sources,
  dependencies: [driver, fixture_dep], override_options: ['b_lto=false'])
