test('select', executable('test_select',
  'test_arithmetic.cpp',
  'test_fallbacks.cpp', 'test_hucx.cpp', 'test_rule_files.cpp', 'test_rules.cpp', 'test_select.cpp', 'test_text.cpp',
  override_options: 'optimization=0',
  dependencies: [select_dep, gtest_dep, dependency('gmock', include_type: 'system')]),
  suite: 'select', timeout: 120)
