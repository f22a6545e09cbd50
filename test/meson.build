sanitizer = get_option('b_sanitize').split(',')[0]
sanitizer = sanitizer in ['address', 'thread'] ? sanitizer : ''

# Each folder adds what it builds to `programs`, and describes its tests in `tests`:
#   run      the command, which prints TAP
#   name     if the folder has several in that place
#   place    where test/launch runs it; 'host' by default
#   under    the sanitizers that it also runs under
#   only     true if it runs under those alone
#   alone    true if nothing else may use the guest meanwhile
#   seconds  roughly, so that the longest start first
programs = []
all_sanitizers = ['address', 'thread']
# On one host, the tcp provider uses shared memory unless told otherwise.
over_tcp = ['env', 'DAPL_TCP_SHM=0']

# Every build installs dat-check, which is made of the first two.
subdir('fixture')
subdir('conformance')
subdir('check')
if get_option('tests').disabled()
  subdir_done()
elif meson.version().version_compare('< 0.57')
  assert(get_option('tests').auto(), 'meson @0@ is too old for the tests, which need 0.57'.format(meson.version()))
  subdir_done()
endif

tests_by_folder = {
  'conformance': tests,
  'lint': [{'run': ['bash', '-c', '. test/lib.sh && in_spare_time test/lint "$0"', build_folder],
            'place': 'machine'}],
}
subdir('bench')
foreach folder : ['unit', 'dcm', 'registry', 'tcp', 'fault', 'fuzz', 'stress', 'tools',
                  'hangs', 'managers', 'interop', 'package', 'el7']
  subdir(folder)
  tests_by_folder += {folder: tests}
endforeach

configure_file(input: 'environment.in', output: 'environment', configuration: {
  'build': build_folder,
  'libdir': get_option('libdir'),
  'prefix': get_option('prefix'),
  'sanitizer': sanitizer,
  'sysconfdir': sysconfdir,
})
stage = custom_target('staged', output: 'staged', capture: true,
  command: [files('stage'), find_program('meson'), build_folder, get_option('prefix')],
  depends: [libdat1, libdat2, libdapltcp, have_rdma_core ? rdma_providers : [], dat_check, dat_info, dat_perf])

launch = find_program('launch')
foreach folder, tests : tests_by_folder
  foreach each : tests
    place = each.get('place', 'host')
    kind = {'network': 'host', 'machine': 'slow'}.get(place, place)
    in_guest = kind in ['guest', 'pair']
    wanted = sanitizer == '' ? not each.get('only', false) : sanitizer in each.get('under', [])
    if wanted and (have_rdma_core or not in_guest)
      name = [in_guest ? kind + '/' + folder : folder] + ('name' in each ? [each['name']] : [])
      alone = each.get('alone', false)
      test('/'.join(name), launch, args: [place, build_folder, each['run']],
        protocol: 'tap', suite: [folder, kind], depends: [stage, programs], timeout: 1200,
        workdir: source_folder,
        is_parallel: not alone, priority: alone ? 0 : each.get('seconds', 1))
    endif
  endforeach
endforeach

# The condition keeps meson from warning that this is newer than the project's floor.
if meson.version().version_compare('>= 0.57')
  add_test_setup('host', is_default: true, exclude_suites: ['guest', 'pair', 'slow'])
endif
