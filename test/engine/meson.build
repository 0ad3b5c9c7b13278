gmock_dep = dependency('gmock', include_type: 'system')
engine_env = test_env + {'UCX_MODULE_DIR': builtin_build_dir,
  # Stacks hold only the caller of malloc, so that the suppression hides no leak of UCG's.
  'ASAN_OPTIONS': 'malloc_context_size=2',
  'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'leaks.supp'}
trial_dep = declare_dependency(
  link_with: static_library('trial', 'trial.cpp', dependencies: ucg_dep),
  include_directories: '.', dependencies: ucg_dep)
world_dep = declare_dependency(
  link_with: static_library('world', 'everything.cpp', 'world.cpp',
    dependencies: [gtest_dep, trial_dep]),
  dependencies: [gtest_dep, trial_dep])

engine_test = executable('engine_test',
  'background_test.cpp', 'bounds_test.cpp', 'channel_test.cpp', 'credit_test.cpp',
  'faults_test.cpp', 'gaps_and_edges_test.cpp', 'interleavings_test.cpp', 'messages_test.cpp',
  'mistakes_test.cpp', 'neighbor_test.cpp', 'pacing_test.cpp', 'requests_test.cpp',
  'results_test.cpp', 'rounding_test.cpp', 'setup_test.cpp', 'slotless_test.cpp',
  dependencies: [world_dep, gmock_dep, transport_dep])
# ThreadSanitizer would take many minutes over the sweeps of every algorithm, and the single thread
# of the allocation test has nothing to show it.
has_tsan = get_option('b_sanitize') == 'thread'
too_slow = has_tsan ? 'Results.*Node*:Results.Check*' : ''
unless_tsan = has_tsan ? [] : ['engine']
test('engine', engine_test, args: '--gtest_filter=-' + too_slow,
  env: engine_env, depends: libucg_builtin, suite: 'engine',
  protocol: 'gtest', timeout: 600, is_parallel: false)

test('allocation', executable('allocation_test', 'allocation_test.cpp', dependencies: world_dep),
  env: engine_env, depends: libucg_builtin, suite: unless_tsan, protocol: 'gtest', timeout: 300,
  is_parallel: false)
test('mapped', executable('mapped_test', 'mapped_test.cpp', dependencies: [world_dep, topo_dep],
    export_dynamic: true),
  args: has_tsan ? '--gtest_filter=-*Nodes' : [], env: engine_env, depends: libucg_builtin,
  suite: 'engine', protocol: 'gtest', timeout: 300, is_parallel: false)
test('single copy', executable('single_copy_test', 'single_copy_test.cpp',
    dependencies: [world_dep, topo_dep, transport_dep], export_dynamic: true),
  env: engine_env, depends: libucg_builtin, suite: 'engine', protocol: 'gtest', timeout: 300,
  is_parallel: false)
test('compressed', executable('compressed_test', 'compressed_test.cpp',
    objects: libucg_builtin.extract_all_objects(recursive: false), link_args: whole_program,
    dependencies: [world_dep, select_dep, reduce_dep, transport_dep]),
  env: engine_env, suite: unless_tsan, protocol: 'gtest', timeout: 300, is_parallel: false)
test('holdings', executable('holdings_test', 'holdings_test.cpp', 'spy.cpp',
    dependencies: [world_dep, ucx_dep, dl_dep], export_dynamic: true),
  # UCX would take 1.5 MB of buffers at once, beside which a small growth of UCG's could hide.
  env: engine_env + {'UCX_TCP_TX_BUFS_GROW': '1', 'UCX_TCP_RX_BUFS_GROW': '1'},
  depends: libucg_builtin, suite: 'engine', protocol: 'gtest', timeout: 300)
ucp_test = executable('ucp_test', 'ucp_test.cpp', 'spy.cpp',
  dependencies: [world_dep, gmock_dep, ucx_dep, dl_dep], export_dynamic: true)
test('ucp', ucp_test, args: '--gtest_filter=-WithSiteFile.*',
  env: engine_env, depends: libucg_builtin, suite: 'engine', protocol: 'gtest')
test('ucx.conf', ucp_test, args: '--gtest_filter=WithSiteFile.*',
  env: engine_env + {'UCX_CONFIG_DIR': meson.current_source_dir() / 'site'},
  depends: libucg_builtin, suite: 'engine', protocol: 'gtest')
test('module', executable('module_test', 'module_test.cpp',
    dependencies: [gtest_dep, transport_dep, dl_dep]),
  env: engine_env, depends: libucg_builtin, suite: 'engine', protocol: 'gtest')
test('example', find_program('example_test.sh'), args: sum_example,
  env: engine_env, depends: libucg_builtin, timeout: 90)

if libfabric_dep.found()
  ofi_test = executable('ofi_test', 'ofi_test.cpp', 'spy.cpp', 'strict_provider.cpp',
    dependencies: [world_dep, libfabric_dep, ucx_dep, dl_dep], export_dynamic: true)
  ofi_env = engine_env + {'FI_TCP_IFACE': 'lo', 'LD_LIBRARY_PATH': ofi_build_dir}
  foreach provider : ['tcp', 'shm']
    test('libfabric on ' + provider, ofi_test, env: ofi_env + {'FI_PROVIDER': provider},
      depends: [libucg_builtin, libucg_ofi], suite: unless_tsan, protocol: 'gtest', timeout: 600, is_parallel: false)
  endforeach
  test('requests and faults on libfabric', engine_test,
    args: '--gtest_filter=SharedMemory/*/1',  # those with SHM=n
    env: ofi_env + {'FI_PROVIDER': 'tcp', 'UCX_BUILTIN_TRANSPORT': 'ofi',
      'LSAN_OPTIONS': 'suppressions=' + meson.current_source_dir() / 'leaks_with_lost_peers.supp'},
    depends: [libucg_builtin, libucg_ofi], suite: unless_tsan, protocol: 'gtest', timeout: 600, is_parallel: false)
endif

subdir('hosts')
