gtest_dep = dependency('gtest_main', include_type: 'system')
rapidcheck_dep = meson.get_compiler('cpp').find_library('rapidcheck')

# Traffic stays on loopback, and property tests draw the same cases on every run.
test_env = {'UCX_NET_DEVICES': 'lo', 'RC_PARAMS': 'seed=1'}

subdir('topo')
subdir('algorithms')
subdir('select')
subdir('reduce')
subdir('engine')
subdir('tools')
subdir('mpi')
