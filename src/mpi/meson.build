# ---- Find the MPIs ----

hosts = []
if mpi_prefix == ''
  foreach name, package : {'openmpi': 'ompi-c', 'mpich': 'mpich'}
    found = dependency(package, required: get_option(name), include_type: 'system')
    if found.found()
      hosts += {'name': name, 'dep': found, 'bindir': found.get_variable('prefix') / 'bin',
                'libdir': found.get_variable('libdir'),
                'includedir': found.get_variable('includedir')}
    endif
  endforeach
else
  includedir = mpi_prefix / 'include'
  assert(fs.is_absolute(mpi_prefix) and fs.exists(includedir / 'mpi.h'),
         '-Dmpi needs the absolute path of a folder that holds include/mpi.h, not ' + mpi_prefix)
  found = declare_dependency(dependencies: cc.find_library('mpi', dirs: mpi_libdirs),
    compile_args: ['-isystem' + includedir, '-isystem' + includedir / 'openmpi'])
  is_openmpi = cc.has_header_symbol('mpi.h', 'OPEN_MPI', dependencies: found)
  assert(is_openmpi or cc.has_header_symbol('mpi.h', 'MPICH_NUMVERSION', dependencies: found),
         'The MPI in @0@ is neither Open MPI nor MPICH'.format(mpi_prefix))
  name = is_openmpi ? 'openmpi' : 'mpich'
  other = is_openmpi ? 'mpich' : 'openmpi'
  assert(not get_option(name).disabled() and not get_option(other).enabled(),
         'The MPI in @0@ is @1@, against -Dopenmpi or -Dmpich'.format(mpi_prefix, name))
  hosts += {'name': name, 'dep': found, 'bindir': mpi_prefix / 'bin',
            'libdir': mpi_libdirs[fs.exists(mpi_libdirs[0] / 'libmpi.so') ? 0 : 1],
            'includedir': includedir}
endif

# ---- Build a core and one adapter for each ----

core_sources = files('direct.cpp', 'core/buffer.cpp', 'core/communicator.cpp', 'core/datatype.cpp',
  'core/hints.cpp', 'core/operation.cpp', 'core/parent_group.cpp', 'core/adapter.cpp',
  'core/runtime.cpp', 'core/translation.cpp', 'core/typemap.cpp', 'core/user_op.cpp')
mca_sources = files('host_check.cpp',
  'mca/attachment.cpp', 'mca/component.c', 'mca/constructors.c', 'mca/entries.cpp',
  'mca/lifetime.c', 'mca/loading.cpp', 'mca/module.c', 'mca/pml_allgather.cpp', 'mca/request.c')
preload_sources = files('host_check.cpp',
  'preload/collectives.cpp', 'preload/communicators.cpp',
  'preload/constructors.cpp', 'preload/holds.cpp', 'preload/interpose.cpp', 'preload/lifetime.cpp',
  'preload/loading.cpp', 'preload/requests.cpp', 'preload/spawn.cpp')
here = meson.current_source_dir()
version = meson.project_version().split('.')
lib_to_bin = run_command('realpath', '-ms', get_option('prefix') / get_option('bindir'),
  '--relative-to', get_option('prefix') / get_option('libdir'), check: true).stdout().strip()

# For the tools and the tests: each MPI's name, dep, core_dep (see direct.hpp), rpath and launcher.
mpis = []
host_mpis = []
adapters = {'openmpi': false, 'mpich': false}  # for the summary
foreach host : hosts
  name = host['name']
  mpi_dep = declare_dependency(dependencies: host['dep'],
    compile_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'])
  rpath = host['libdir'] == ucx_rpath ? ucx_rpath : host['libdir'] + ':' + ucx_rpath
  core_needs = [mpi_dep, ucg_dep, dl_dep, threads_dep]
  if name == 'openmpi'
    major = cc.get_define('OMPI_MAJOR_VERSION', prefix: '#include <mpi.h>', dependencies: mpi_dep)
    core_needs += cc.find_library('open-pal', dirs: host['libdir'])
  else
    major = cc.get_define('MPICH_VERSION', prefix: '#include <mpi.h>', dependencies: mpi_dep)
    major = major.strip('"').split('.')[0]
  endif
  if major.to_int() < 4 or (name == 'openmpi' and major.to_int() > 5)
    known = 'UCG knows Open MPI 4 and 5, and MPICH from 4'
    assert(mpi_prefix == '' and not get_option(name).enabled(),
           'Found @0@ @1@, but @2@'.format(name, major, known))
    warning('Leaving out @0@ @1@: @2@.'.format(name, major, known))
    continue
  endif

  core = static_library('core_' + name, core_sources, 'core/host_@0@.cpp'.format(name),
    dependencies: core_needs, pic: true)
  core_dep = declare_dependency(link_with: core, dependencies: core_needs)

  if name == 'openmpi' and major == '4' and fs.exists(host['includedir'] / 'openmpi/ompi_config.h')
    adapter = 'openmpi/mca_coll_ucg.so'
    ompi_info = find_program('ompi_info', dirs: host['bindir'])
    components = run_command(ompi_info, '--parsable', '--path', 'pkglibdir', check: true)
    components = components.stdout().strip().split(':')[-1]
    # Open MPI's inline free lists use a 16-byte compare-and-swap. Its progress engine keeps our
    # hook, so the code must stay loaded. For initfirst, see loading.cpp.
    shared_library('mca_coll_ucg', mca_sources, name_prefix: '', dependencies: [core_dep, ucx_dep],
      cpp_args: hot_path,
      c_args: ['-idirafter', here / 'mca/stand_in', '-DUCG_MAJOR=' + version[0],
               '-DUCG_MINOR=' + version[1], '-DUCG_PATCH=' + version[2],
               cc.get_supported_arguments('-mcx16', '-Wno-tsan')],
      link_args: ['-Wl,--version-script=' + here / 'mca/exports.map',
                  '-Wl,-z,nodelete,-z,initfirst'],
      install: true, install_dir: get_option('libdir') / 'openmpi',
      install_rpath: '$ORIGIN/..:' + rpath)
  else
    adapter = 'libucg_@0@.so'.format(name)
    components = ''
    shared_library('ucg_' + name, preload_sources, 'preload/presence_@0@.cpp'.format(name),
      dependencies: [core_dep, ucx_dep],
      cpp_args: ['-DUCG_MPI_NAME="@0@"'.format(name), '-DUCG_LIB_TO_BIN="@0@"'.format(lib_to_bin),
                 hot_path],
      link_args: '-Wl,--version-script=' + here / 'preload/exports.map',
      install: true, install_rpath: '$ORIGIN:' + rpath)
  endif

  launcher = host['bindir'] / 'mpirun'
  if fs.exists(launcher + '.' + name)
    launcher += '.' + name
  endif
  library = host['libdir'] / 'libmpich.so'
  if name == 'openmpi' or not fs.exists(library)
    library = host['libdir'] / 'libmpi.so'
  endif
  # By its soname, since the plain name comes only with the MPI's headers.
  library = run_command('realpath', library, check: true).stdout().strip()
  parts = fs.name(library).split('.')
  if parts.length() > 3
    library = fs.parent(library) / '.'.join([parts[0], parts[1], parts[2]])
  endif
  mpis += {'name': name, 'dep': mpi_dep, 'core_dep': core_dep, 'rpath': rpath, 'launcher': launcher}
  host_mpis += 'HostMpi{"@0@","@1@","@2@","@3@","@4@"}'.format(name, major, library, adapter, components)
  adapters += {name: [true, 'version ' + major, get_option('libdir') / adapter]}
endforeach

if host_mpis.length() == 0
  warning('Found no MPI, so only the C API is built. -Dmpi=PREFIX names one.')
else
  ucg_run = executable('ucg_run', '../tools/ucg_run.cpp', include_directories: includes,
    dependencies: [fmt_dep, dl_dep], install: true,
    cpp_args: ['-DUCG_HOST_MPIS=' + ','.join(host_mpis),
               '-DUCG_BIN_TO_LIB="@0@"'.format(bin_to_lib.replace('$ORIGIN/', ''))])
endif
