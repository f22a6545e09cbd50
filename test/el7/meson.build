tests = [{'place': 'machine', 'run': 'test/el7/run', 'seconds': 80}]

# The model goes by this CPU's numbers for system calls.
if host_machine.cpu_family() == 'x86_64'
  linux_3_10 = shared_module('linux-3.10', 'linux_3_10.c', include_directories: includes,
    dependencies: dl_dep, override_options: ['b_lto=false'])
  programs += linux_3_10
  # A new glibc would register with rseq before the model starts, and then insist on it.
  on_3_10 = ['env', 'GLIBC_TUNABLES=glibc.pthread.rseq=0', 'LD_PRELOAD=' + linux_3_10.full_path()]
  tests += [
    {'name': 'link', 'place': 'network', 'seconds': 25,
     'run': [on_3_10, 'unshare', '--net', 'test/stress/two-namespaces', build_folder]},
    {'name': 'stopped', 'place': 'network', 'run': [on_3_10, stress, 'tcp-lo', 'stopped.*'], 'seconds': 15},
  ]
endif
