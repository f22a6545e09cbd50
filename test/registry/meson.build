lax = '-Wno-unused-parameter'

# Not linked with the registry, as OFA's providers are not. The tests link it to read its records.
mock = shared_library('mock', 'mock.c', c_args: lax, include_directories: includes,
                      override_options: ['b_lundef=false'])

foreach name, dat : {'registry': libdat2_dep, 'translation': libdat1_dep}
  executable(name, name + '.c', 'suite.c', c_args: lax, link_with: mock,
             dependencies: [dat, cunit, threads])
endforeach

executable('forwarded', 'forwarded.c', 'suite.c', c_args: lax, dependencies: [libdat1_dep, cunit])

executable('show-conf', 'show-conf.c', c_args: lax, dependencies: [catalog_dep, libdat2_dep])
executable('show-common', 'show-common.c', dependencies: common_dep)
executable('plugin-host', 'plugin-host.c', include_directories: includes, dependencies: libdl)

shared_library('peer1', 'peer.c', c_args: '-DPEER_DAT_1_2', dependencies: libdat1_dep)
shared_library('peer2', 'peer.c', dependencies: libdat2_dep)
executable('pair', 'pair.c', include_directories: includes, dependencies: [libdl, threads])
