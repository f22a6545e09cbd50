# Interposers run before a sanitizer has started, and must not have their calls rewritten.
interposer_args = ['-fno-sanitize=all', '-fno-builtin']
interposer_sources = ['interposer/calls.c', 'interposer/gate.c', 'interposer/holdings.c',
  'interposer/libc.c']
fault_sources = ['main.c', 'leaks.c', 'sweep.c', 'session.c',
  'scenarios.c', 'fast_path.c']
fault_deps = [dl_dep, threads]

if have_rdma_core
  interposer_sources += ['interposer/cm.c', 'interposer/events.c', 'interposer/verbs.c']
  fault_sources += ['async.c', 'ibacm.c', 'quirks.c', 'refused.c', 'second_device.c', 'settings.c',
    'depth.c', 'slow_calls.c', 'system_calls.c']
  # The wrappers find the real functions by name, which the linker cannot see.
  fault_deps += declare_dependency(link_args: ['-Wl,--no-as-needed', '-libverbs', '-lrdmacm'],
    dependencies: [ibverbs, rdmacm])
  model = shared_library('device-model', 'model/cards.c', 'model/cq.c', 'model/device.c',
    'model/iwarp.c', 'model/post.c', 'model/qp.c', 'model/records.c', c_args: interposer_args,
    include_directories: includes, dependencies: fault_deps, override_options: ['b_lto=false'])
  programs += executable('cards-test', '../conformance/main.c', 'cards/closing.c', 'cards/limits.c',
    'cards/posts.c', 'cards/probes.c', 'cards/tiny.c', link_with: model,
    dependencies: fixture_dep, override_options: fixture_options)
endif

interposer = shared_library('interposer', interposer_sources, c_args: interposer_args,
  include_directories: includes, dependencies: fault_deps, override_options: ['b_lto=false'])
fault_test = executable('fault-test', fault_sources, link_with: interposer,
  dependencies: [fixture_dep, fault_deps], override_options: fixture_options)
programs += fault_test

on_tcp = ['test/fault/run', build_folder, 'tcp-lo']
in_guest = ['test/fault/run', build_folder, 'ofa-v2-rdma0']
on_card = ['test/fault/on-card', build_folder]
tests = [
  {'run': [on_tcp, 'failing.*', 'tcp_failing.*', 'fast_path.*'], 'under': ['address'], 'seconds': 10},
  {'name': 'over-tcp', 'run': [over_tcp, on_tcp, 'failing.*', 'tcp_failing.*', 'fast_path.*'],
   'under': ['address'], 'seconds': 10},

  {'name': 'sweeps', 'place': 'guest', 'run': [in_guest, 'failing.*', 'rdma_failing.*'], 'seconds': 90},
  {'name': 'device', 'place': 'guest', 'seconds': 20,
   'run': [in_guest, '!*failing.*', '!ibacm.*', '!second_device.*']},
  {'name': 'cards', 'place': 'guest', 'seconds': 30,
   'run': [meson.current_build_dir() / 'cards-test', 'ofa-v2-rdma0']},
  {'name': 'host', 'place': 'guest', 'run': [in_guest, 'ibacm.*', 'second_device.*'], 'alone': true},
  {'name': 'lent-qp', 'place': 'guest', 'run': ['test/fault/lent-qp', build_folder], 'alone': true},
  # The rest is too slow to emulate under a sanitizer.
  {'name': 'some', 'place': 'guest', 'run': [in_guest, 'async.*', 'failing.open'], 'under': ['address'],
   'only': true, 'seconds': 20},
]

# Of the conformance suite, the cases that each model bears on.
foreach card, cases : {
  'mlx4': ['rmr.*'],
  'mlx5': ['ep.*', 'mpi.*', 'srq.create_*'],
  'mthca': ['flags.*', 'disconnect.graceful_*'],
  'irdma': ['send.*', 'disconnect.*', 'handle.*'],
  'i40iw': ['send.*', 'rdma.*', 'post.*', 'ia.limits_*'],
  'cxgb4': ['disconnect.*', 'srq.*', 'flags.*', 'cr.*'],
  'bnxt_re': ['evd.*', 'protection.*'],
  'qedr': ['srq.*'],
  'hfi1': ['send.*', 'srq.resize_*'],
  'small': ['post.*', 'send.*', 'rdma.*', 'srq.*'],
}
  tests += {'name': card, 'place': 'guest', 'run': [on_card, card, cases], 'seconds': 10}
endforeach

if have_rdma_core
  subdir('infiniband')
endif
