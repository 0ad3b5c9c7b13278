foreach mpi : test_hosts
  executable('one_allreduce_' + mpi['name'], 'one_allreduce.c', dependencies: mpi['dep'],
    build_rpath: mpi['rpath'])
endforeach

# A sanitizer's runtime is one more library, which consumers would have to link first.
if get_option('b_sanitize') == 'none'
  test('install', python, args: [pytest_args, meson.current_source_dir()],
    env: {'PKG_CONFIG_PATH': ucx_rpath / 'pkgconfig'},
    suite: 'install', is_parallel: false, timeout: 600)
endif
