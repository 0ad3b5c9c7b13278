if get_option('test_python') != ''
  test('torch', python, suite: 'torch', is_parallel: false, timeout: 1200,
       args: [pytest_args, meson.current_source_dir()])
endif
