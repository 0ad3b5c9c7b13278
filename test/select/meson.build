test('select', executable('test_select', 'test_fallbacks.cpp', 'test_select.cpp',
  override_options: 'optimization=0', dependencies: [select_dep, gtest_dep]), suite: 'select')
