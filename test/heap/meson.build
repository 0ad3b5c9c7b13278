if has_malloc_heap
  test('heap', executable('test_malloc', 'test_malloc.cpp', include_directories: includes,
      cpp_args: '-fno-builtin', link_with: libucg_heap, dependencies: [gtest_dep, threads_dep]),
    protocol: 'gtest', timeout: 120)
endif
