executable('unit', 'main.c', 'hello.c', 'framing.c', 'state.c', 'timer.c', 'lock.c', 'core.c',
  'scripted.c', '../../providers/rdmacm/framing.c',
  dependencies: [fixture_dep, core_dep], override_options: fixture_options)
