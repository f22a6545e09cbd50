executable('race', 'race/main.c', 'race/call.c', 'race/connections.c', 'race/operations.c',
  'race/queues.c', 'race/round.c',
  dependencies: fixture_dep, override_options: ['b_lto=false'])

stress_support = static_library('stress-support', 'loss.c', 'stream.c', 'support.c',
  dependencies: fixture_dep, override_options: fixture_options)
executable('stress', 'main.c', 'victim.c', 'link.c', 'scale.c', 'limits.c',
  link_with: stress_support, dependencies: fixture_dep, override_options: fixture_options)
executable('far-host', 'far_host.c',
  link_with: stress_support, dependencies: fixture_dep, override_options: fixture_options)
