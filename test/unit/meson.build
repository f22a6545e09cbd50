unit = executable('unit', 'main.c', 'hello.c', 'framing.c', 'state.c', 'timer.c', 'lock.c', 'core.c',
  'scripted.c', provider_common_sources, '../../providers/verbs/cma/framing.c',
  dependencies: [fixture_dep, core_dep], override_options: fixture_options)
programs += unit

tests = [{'run': unit, 'under': all_sanitizers}]
