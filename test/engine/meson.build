gmock_dep = dependency('gmock', include_type: 'system')
engine_env = test_env + {'UCX_MODULE_DIR': builtin_build_dir}
world_dep = declare_dependency(
  link_with: static_library('world', 'trial.cpp', 'world.cpp', dependencies: [gtest_dep, ucg_dep]),
  dependencies: [gtest_dep, ucg_dep])

engine_test = executable('engine_test',
  'channel_test.cpp', 'requests_test.cpp', 'results_test.cpp', 'setup_test.cpp',
  dependencies: [world_dep, gmock_dep, transport_dep])
threaded = 'Channels.*:Threads.*:Results.TwoRanks:Results.WithoutSingleCopy'
test('engine', engine_test, args: '--gtest_filter=-' + threaded,
  env: engine_env, depends: libucg_builtin, protocol: 'gtest', timeout: 600, is_parallel: false)
test('engine threads', engine_test, args: '--gtest_filter=' + threaded, suite: 'threads',
  env: engine_env, depends: libucg_builtin, protocol: 'gtest', timeout: 600, is_parallel: false)

test('allocation', executable('allocation_test', 'allocation_test.cpp', dependencies: world_dep),
  env: engine_env, depends: libucg_builtin, protocol: 'gtest', timeout: 300)
test('module', executable('module_test', 'module_test.cpp',
    dependencies: [gtest_dep, transport_dep, dl_dep]),
  env: engine_env, depends: libucg_builtin, protocol: 'gtest')
test('example', find_program('example_test.sh'), args: sum_example,
  env: engine_env, depends: libucg_builtin, timeout: 90)
