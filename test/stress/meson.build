executable('race', 'race/main.c', 'race/call.c', 'race/connections.c', 'race/operations.c',
  'race/queues.c', 'race/round.c',
  dependencies: fixture_dep, override_options: ['b_lto=false'])
