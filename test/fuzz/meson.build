# test/fuzz/fuzz instruments the whole build for libFuzzer. Any other build only replays files.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
driver = declare_dependency(include_directories: includes,
  sources: fuzzing ? [] : 'replay.c',
  link_args: fuzzing ? '-fsanitize=fuzzer' : [])

programs += executable('fuzz-conf', 'conf.c', '../../dat/registry/conf.c', dependencies: driver)
programs += executable('fuzz-hello', 'hello.c', '../../providers/common/hello.c', '../../providers/common/qualifier.c',
  '../../providers/verbs/cma/framing.c', dependencies: driver)
programs += executable('fuzz-iwarp', 'iwarp.c', 'arena.c', '../tcp/peer.c', tcp_wire_sources,
  local_peer_sources,
  dependencies: [driver, fixture_dep], override_options: ['b_lto=false'])
programs += executable('fuzz-scm', 'scm.c', dcm_parser, dependencies: driver)
programs += executable('fuzz-ucm', 'ucm.c', dependencies: [driver, ucm_machine],
  override_options: ['b_lto=false'])

tests = [{'run': ['test/fuzz/run', build_folder], 'under': ['address']}]
