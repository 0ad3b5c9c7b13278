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

# The MPIs to test under. Those that are built with the same `headers` share their objects.
hosts = []
headers = {}
no_cxx = ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX']
foreach mpi : mpis
  headers += {mpi['abi']: declare_dependency(compile_args: no_cxx,
    dependencies: mpi['dep'].partial_dependency(compile_args: true, includes: true))}
  hosts += {'name': mpi['abi'], 'family': mpi['abi'], 'headers': mpi['abi'], 'link': mpi['dep'],
            'own_headers': headers[mpi['abi']], 'rpath': mpi['libdir'], 'launcher': mpi['launcher']}
endforeach
foreach entry : get_option('test_mpis')
  name = entry.split('=')[0]
  prefix = entry.split('=')[1]
  host = {'name': name, 'rpath': prefix / 'lib', 'launcher': prefix / 'bin/mpiexec',
          'family': fs.exists(prefix / 'lib/libmpi.so.40') ? 'openmpi' : 'mpich'}
  own_headers = declare_dependency(compile_args: no_cxx + ['-isystem' + prefix / 'include'])
  has_headers = fs.exists(prefix / 'include/mpi.h')
  if host['family'] == 'openmpi'
    headers += {name: own_headers}
  endif
  hosts += host + {'headers': host['family'] == 'openmpi' ? name : 'mpich',
                   'own_headers': has_headers ? own_headers : headers['mpich'],
                   'link': declare_dependency(link_args: prefix / 'lib/libmpi.so')}
  if fs.exists(prefix / 'include/mpi_abi.h')
    headers += {'standard': declare_dependency(compile_args: '-DMPI_ABI', dependencies: own_headers)}
  endif
  if fs.exists(prefix / 'lib/libmpi_abi.so') and headers.has_key('standard')
    hosts += host + {'name': name + '_abi', 'headers': 'standard', 'own_headers': headers['standard'],
                     'link': declare_dependency(link_args: prefix / 'lib/libmpi_abi.so')}
  endif
endforeach

host_sections = []
test_hosts = []
foreach host : hosts
  host_sections += '[mpi @0@]\nfamily = @1@\nlauncher = @2@\nheaders = @3@\n'.format(
    host['name'], host['family'], host['launcher'], host['headers'])
  test_hosts += host + {'dep': declare_dependency(dependencies: [headers[host['headers']], host['link']])}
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
  'torch_python': get_option('test_python'),
  'hosts': '\n'.join(host_sections),
})

subdir('topo')
subdir('algorithms')
subdir('select')
subdir('scale')
subdir('datatype')
subdir('reduce')
subdir('heap')
subdir('engine')
if not meson.is_cross_build()
  subdir('tools')
  subdir('install')
  subdir('mpi')
  subdir('manual')
  subdir('torch')
endif
