test('manual', python, args: [pytest_args, meson.current_source_dir()],
  suite: 'manual', is_parallel: false, timeout: 600)
