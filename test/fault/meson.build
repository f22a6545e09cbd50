# Interposers run before a sanitizer has started, and must not have their calls rewritten.
interposer_args = ['-fno-sanitize=all', '-fno-builtin']
interposer_sources = ['interposer/calls.c', 'interposer/holdings.c', 'interposer/libc.c']
fault_sources = ['main.c', 'leaks.c', 'sweep.c', 'session.c',
  'scenarios.c', 'fast_path.c']
fault_deps = [dl_dep, threads]

if have_rdma_core
  interposer_sources += ['interposer/cm.c', 'interposer/events.c', 'interposer/verbs.c']
  fault_sources += ['async.c', 'ibacm.c', 'quirks.c', 'refused.c', 'second_device.c', 'settings.c',
    'small.c', 'system_calls.c']
  # The wrappers find the real functions by name, which the linker cannot see.
  fault_deps += declare_dependency(link_args: ['-Wl,--no-as-needed', '-libverbs', '-lrdmacm'],
    dependencies: [ibverbs, rdmacm])
  foreach name, size : {'tiny-device': [], 'small-device': ['-DFOR_CONFORMANCE']}
    shared_module(name, 'small_device.c', c_args: interposer_args + size,
      include_directories: includes, dependencies: fault_deps, override_options: ['b_lto=false'])
  endforeach
endif

interposer = shared_library('interposer', interposer_sources, c_args: interposer_args,
  include_directories: includes, dependencies: fault_deps, override_options: ['b_lto=false'])
executable('fault-test', fault_sources, link_with: interposer,
  dependencies: [fixture_dep, fault_deps], override_options: fixture_options)
