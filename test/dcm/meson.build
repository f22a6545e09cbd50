# These sources need no rdma-core, so every build tests them. test/fuzz shares them.
dcm_parser = files('../../providers/verbs/dcm/message.c')
ucm_machine = declare_dependency(
  sources: dcm_parser + files('heap.c', '../../providers/verbs/ucm/exchange.c',
    '../../providers/verbs/ucm/match.c', '../../dapl/os/table.c', '../../dapl/os/timer.c'),
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=free',
  dependencies: common_dep)

dcm_unit = executable('dcm-unit', 'main.c', 'message.c', 'states.c', 'matching.c', 'timers.c',
  'script.c', dependencies: [ucm_machine, fixture_dep], override_options: fixture_options)
ucm_job = executable('ucm-job', 'job.c', 'fabric.c',
  dependencies: ucm_machine, override_options: ['b_lto=false'])
programs += [dcm_unit, ucm_job]

tests = [
  {'name': 'unit', 'run': dcm_unit, 'under': ['address']},
  {'name': 'job', 'run': [ucm_job, '128'], 'under': ['address']},
]
