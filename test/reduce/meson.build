test('kernels', executable('test_kernels', 'test_kernels.cpp',
  cpp_args: reduce_args, override_options: 'optimization=0',
  dependencies: [reduce_dep, hwy_library, gtest_dep]), suite: 'reduce')
