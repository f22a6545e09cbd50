lax = '-Wno-unused-parameter'

# Not linked with the registry, as OFA's providers are not. The tests link it to read its records.
mock = shared_library('mock', 'mock.c', c_args: lax, include_directories: includes,
                      override_options: ['b_lundef=false'])

foreach name, dat : {'registry': libdat2_dep, 'translation': libdat1_dep}
  programs += executable(name, name + '.c', c_args: lax, link_with: [fixture, mock],
    dependencies: [dat, threads, libdl])
endforeach

programs += executable('forwarded', 'forwarded.c', c_args: lax, link_with: fixture,
  dependencies: [libdat1_dep, threads, libdl])

programs += executable('show-conf', 'show-conf.c', c_args: lax, dependencies: [catalog_dep, libdat2_dep])
programs += executable('show-common', 'show-common.c', dependencies: common_dep)
programs += executable('ask-for', 'ask-for.c', dependencies: libdat2_dep)
programs += executable('list-both', 'list-both.c', include_directories: includes, dependencies: libdl)
programs += executable('plugin-host', 'plugin-host.c', include_directories: includes, dependencies: libdl)

# With no run path, so that OFA's library can take the place of ours.
programs += executable('show-attributes', 'show-attributes.c', include_directories: includes, dependencies: libdl)
programs += executable('show-attributes-1.2', 'show-attributes.c', c_args: '-DFOR_DAT_1_2',
  include_directories: includes, dependencies: libdl)

programs += shared_library('peer1', 'peer.c', c_args: '-DPEER_DAT_1_2', dependencies: libdat1_dep)
programs += shared_library('peer2', 'peer.c', dependencies: libdat2_dep)
programs += executable('pair', 'pair.c', include_directories: includes, dependencies: [libdl, threads])

repeats = executable('repeats', 'repeats.c', link_with: fixture, dependencies: [common_dep, libdat2_dep])
programs += repeats

tests = [{'name': 'repeats', 'run': repeats}]
foreach name : ['registry', 'translation', 'forwarded']
  tests += {'name': name, 'run': ['test/registry/run', build_folder, name], 'under': all_sanitizers}
endforeach
foreach name, seconds : {'abi': 10, 'conf': 2, 'settings': 1, 'text': 1, 'versions': 1}
  tests += {'name': name, 'run': ['test/registry/@0@.sh'.format(name), build_folder],
            'under': all_sanitizers, 'seconds': seconds}
endforeach
foreach name : ['host', 'search']
  tests += {'name': name, 'place': 'network', 'under': all_sanitizers,
            'run': ['unshare', '--mount', 'test/registry/@0@.sh'.format(name), build_folder]}
endforeach
tests += [
  {'place': 'guest', 'run': ['test/registry/run-guest', build_folder], 'alone': true},
  {'name': 'attributes', 'place': 'guest', 'run': ['test/registry/attributes.sh', build_folder], 'alone': true},
]
