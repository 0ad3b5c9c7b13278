gtest_dep = dependency('gtest_main', include_type: 'system')
rapidcheck_dep = meson.get_compiler('cpp').find_library('rapidcheck')

# Traffic stays on loopback, and property tests draw the same cases on every run.
test_env = {'UCX_NET_DEVICES': 'lo', 'RC_PARAMS': 'seed=1'}
if get_option('b_sanitize') != 'none'
  # UCX's and the sanitizers' hooks on mmap and on signals exclude each other.
  test_env += {'UCX_MEM_EVENTS': 'n', 'UCX_HANDLE_ERRORS': 'none',
               'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1'}
endif

# The pytest suites test the installed files, so `meson install` comes first.
python = find_program('/usr/bin/python3', 'python3')
pytest_args = ['-B', '-m', 'pytest', '--build=' + meson.project_build_root()]

launchers = []
foreach mpi : get_variable('mpis', [])
  launchers += '@0@ = @1@'.format(mpi['name'], mpi['launcher'])
endforeach
sanitizer_runtime = ''
foreach sanitizer, runtime : {'address': 'libasan.so', 'thread': 'libtsan.so'}
  if get_option('b_sanitize').contains(sanitizer)
    sanitizer_runtime = run_command(meson.get_compiler('cpp').cmd_array(),
                                    '-print-file-name=' + runtime, check: true).stdout().strip()
  endif
endforeach
configure_file(input: 'build.ini.in', output: 'build.ini', configuration: {
  'prefix': get_option('prefix'),
  'libdir': get_option('libdir'),
  'sanitizer_runtime': sanitizer_runtime,
  'launchers': '\n'.join(launchers),
})

subdir('topo')
subdir('algorithms')
subdir('select')
subdir('scale')
subdir('reduce')
subdir('engine')
if not meson.is_cross_build()
  subdir('tools')
  subdir('install')
  subdir('mpi')
  subdir('manual')
endif
