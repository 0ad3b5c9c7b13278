test('topo', executable('test_topo', 'test_layout.cpp', 'test_locality.cpp',
  override_options: 'optimization=0', dependencies: [topo_dep, gtest_dep]), suite: 'topo')
