test('datatype', executable('test_datatype', 'test_datatype.cpp', override_options: 'optimization=0',
  dependencies: [datatype_dep, gtest_dep]), suite: 'engine')
