project('ucg', 'c', 'cpp',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'cpp_std=c++20', 'buildtype=release', 'optimization=2',
                    'warning_level=2', 'libdir=lib'])

add_project_arguments('-DUCG_VERSION="@0@"'.format(meson.project_version()),
                      '-fvisibility=hidden', '-fno-plt', '-Wshadow', language: ['c', 'cpp'])
# Designated initializers leave out the fields that keep their defaults.
add_project_arguments('-Wno-missing-field-initializers', language: ['c', 'cpp'])

cpp = meson.get_compiler('cpp')
if cpp.get_id() != 'gcc' or cpp.version().version_compare('<12')
  warning('UCG is supported with GCC 12 or later.')
endif

fs = import('fs')
includes = include_directories('include', 'src')

# Only its headers, since it is loaded at run time.
hwloc_dep = dependency('hwloc', version: '>=2.1', include_type: 'system')
json_dep = dependency('nlohmann_json')
threads_dep = dependency('threads')
dl_dep = dependency('dl')

cc = meson.get_compiler('c')
mpi_prefix = get_option('mpi')
mpi_libdirs = [mpi_prefix / 'lib', mpi_prefix / 'lib64']
if mpi_prefix != '' and fs.exists(mpi_prefix / 'include/ucp/api/ucp.h')
  ucx_libraries = []
  foreach library : ['ucp', 'uct', 'ucs']
    ucx_libraries += cc.find_library(library, dirs: mpi_libdirs)
  endforeach
  ucx_dep = declare_dependency(dependencies: ucx_libraries,
    compile_args: '-isystem' + mpi_prefix / 'include',
    variables: {'libdir': mpi_libdirs[fs.exists(mpi_libdirs[0] / 'libucp.so') ? 0 : 1]})
else
  ucx_dep = dependency('ucx', version: '>=1.13', include_type: 'system')
endif

# For a process whose MPI brings no UCX.
ucx_rpath = ucx_dep.get_variable('libdir')
bin_to_lib = '$ORIGIN/..' / get_option('libdir')

# A small call takes a few hundred instructions, so inlining across files shows.
whole_program = get_option('b_sanitize') == 'none' ? ['-flto=auto'] : []
# So does GCC's habit on x86 of clearing small structs with `rep stos`, at 10 ns each.
hot_path = cpp.get_supported_arguments(
  '-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign')
# See Header::copy_to.
narrow_copies = cpp.get_supported_arguments('-fno-tree-slp-vectorize', '-fno-store-merging')
whole_program += hot_path

subdir('src/runtime')
subdir('src/util')
subdir('src/topo')
subdir('src/algorithms')
subdir('src/select')
subdir('src/datatype')
subdir('src/reduce')
subdir('src/heap')
subdir('src/transport')
subdir('src/ucg')
subdir('src/builtin')
subdir('src/ucc')
subdir('src/mpi')
subdir('src/tools')
subdir('examples')
subdir('packaging')
if get_option('tests')
  subdir('test')
endif

summary({'UCX': ucx_rpath, 'hwloc': hwloc_dep.version()}, section: 'Built for')
summary(adapters + {
    'ofi': libfabric_dep.found(),
    'ucc': have_ucc,
    'simulator': have_simulator,
    'tuner': get_variable('have_tuner', false),
    'man': help2man.found(),
  }, section: 'Features', bool_yn: true, list_sep: ', ')
