# ---- The MPIs at hand. The adapters need none, but Open MPI 4's component needs its headers. ----

# For the tools and the tests: each one's abi, dep, libdir and launcher.
mpis = []
if mpi_prefix == ''
  foreach name, package : {'openmpi': 'ompi-c', 'mpich': 'mpich'}
    found = dependency(package, required: get_option(name), include_type: 'system')
    if found.found()
      launcher = found.get_variable('prefix') / 'bin/mpirun'
      mpis += {'abi': name, 'dep': found, 'libdir': found.get_variable('libdir'),
               'includedir': found.get_variable('includedir'),
               'launcher': fs.exists(launcher + '.' + name) ? launcher + '.' + name : launcher}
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
  assert(not get_option(name).disabled(),
         'The MPI in @0@ is @1@, against -D@1@=disabled'.format(mpi_prefix, name))
  mpis += {'abi': name, 'dep': found, 'includedir': includedir, 'launcher': mpi_prefix / 'bin/mpirun',
           'libdir': mpi_libdirs[fs.exists(mpi_libdirs[0] / 'libmpi.so') ? 0 : 1]}
endif

component = {'library': '', 'release': '', 'folder': ''}
foreach mpi : mpis
  if mpi['abi'] != 'openmpi' or not fs.exists(mpi['includedir'] / 'openmpi/ompi_config.h')
    continue
  endif
  release = []
  foreach part : ['MAJOR', 'MINOR']
    release += cc.get_define('OMPI_@0@_VERSION'.format(part), prefix: '#include <mpi.h>',
                             dependencies: mpi['dep'])
  endforeach
  if release[0] == '4'
    ompi_info = find_program('ompi_info', dirs: fs.parent(mpi['launcher']))
    folder = run_command(ompi_info, '--parsable', '--path', 'pkglibdir', check: true)
    # By its soname, which outlasts the headers and small upgrades.
    library = run_command('realpath', mpi['libdir'] / 'libmpi.so', check: true).stdout().strip()
    component = {'library': fs.parent(library) / 'libmpi.so.40', 'release': '.'.join(release),
                 'folder': folder.stdout().strip().split(':')[-1]}
    component_dep = [mpi['dep'], cc.find_library('open-pal', dirs: mpi['libdir'])]
    component_rpath = mpi['libdir']
  endif
endforeach
component_defines = []
foreach fact, value : component
  component_defines += '-DUCG_COMPONENT_@0@="@1@"'.format(fact.to_upper(), value)
endforeach

# ---- A core and an adapter for each ABI ----

here = meson.current_source_dir()
module_dir = get_option('libdir') / 'ucg'
lib_to_bin = run_command('realpath', '-ms', get_option('prefix') / get_option('bindir'),
  '--relative-to', get_option('prefix') / get_option('libdir'), check: true).stdout().strip()

abis = {}  # for the tools
foreach name, family : {'openmpi': 'openmpi', 'mpich': 'mpich', 'standard': 'mpich'}
  if get_option(family).disabled()
    continue
  endif
  abi_dep = declare_dependency(compile_args: '-DUCG_ABI_' + name.to_upper(),
    include_directories: includes,
    dependencies: [ucx_dep.partial_dependency(compile_args: true, includes: true), dl_dep])
  binding_dep = declare_dependency(dependencies: abi_dep,
    link_with: static_library('binding_' + name, 'abi/binding.cpp', dependencies: abi_dep))
  core_dep = declare_dependency(dependencies: [binding_dep, threads_dep, own_runtime_dep],
    link_with: static_library('core_' + name, 'direct.cpp',
      'core/adapter.cpp', 'core/bridge.cpp', 'core/buffer.cpp', 'core/communicator.cpp',
      'core/datatype.cpp', 'core/device.cpp', 'core/device_calls.cpp', 'core/flatten.cpp',
      'core/hints.cpp', 'core/host_@0@.cpp'.format(family), 'core/inter_call.cpp',
      'core/libucg.cpp', 'core/neighbors.cpp', 'core/operation.cpp', 'core/operation_stages.cpp',
      'core/parent_group.cpp', 'core/runtime.cpp', 'core/simple_call.cpp', 'core/startup.cpp',
      'core/translation.cpp', 'core/typemap.cpp', 'core/user_op.cpp', dependencies: binding_dep))
  abis += {name: {'binding_dep': binding_dep, 'core_dep': core_dep}}

  shared_library('adapter_' + name,
    'preload/attach.cpp', 'preload/collectives.cpp', 'preload/communicators.cpp',
    'preload/constructors.cpp', 'preload/holds.cpp', 'preload/lifetime.cpp', 'preload/memory.cpp',
    'preload/presence_@0@.cpp'.format(family), 'preload/requests.cpp', 'preload/spawn.cpp',
    'preload/waits.cpp',
    name_prefix: '', dependencies: core_dep,
    cpp_args: [component_defines, '-DUCG_LIB_TO_BIN="@0@"'.format(lib_to_bin), hot_path],
    link_args: '-Wl,--version-script=' + here / 'preload/exports.map',
    install: true, install_dir: module_dir)
endforeach

if abis.keys().length() > 0
  # See the end of dlsym.c.
  shared_library('ucg_mpi',
    'stub/dlsym.c', 'stub/entries.c', 'stub/objects.c', 'stub/routing.c', 'stub/weak.c',
    include_directories: includes, dependencies: [dl_dep, threads_dep], c_args: '-D_GNU_SOURCE',
    override_options: ['optimization=2', 'b_sanitize=none', 'b_coverage=false'], install: true)
  foreach name : ['openmpi', 'mpich']
    install_symlink('libucg_@0@.so'.format(name), pointing_to: 'libucg_mpi.so',
      install_dir: get_option('libdir'))
  endforeach
endif

if component['library'] != ''
  version = meson.project_version().split('.')
  # Open MPI's inline free lists use a 16-byte compare-and-swap. Its progress engine keeps our hook,
  # so the code must stay loaded.
  shared_library('mca_coll_ucg',
    'mca/attachment.cpp', 'mca/component.c', 'mca/constructors.c', 'mca/entries.cpp',
    'mca/lifetime.c', 'mca/module.c', 'mca/pml_allgather.cpp', 'mca/request.c', 'mca/waits.c',
    name_prefix: '', dependencies: [abis['openmpi']['core_dep'], component_dep],
    c_args: ['-idirafter', here / 'mca/stand_in', '-DUCG_MAJOR=' + version[0],
             '-DUCG_MINOR=' + version[1], '-DUCG_PATCH=' + version[2],
             cc.get_supported_arguments('-mcx16', '-Wno-tsan')],
    cpp_args: [component_defines, hot_path],
    link_args: ['-Wl,--version-script=' + here / 'mca/exports.map', '-Wl,-z,nodelete'],
    install: true, install_dir: get_option('libdir') / 'openmpi', install_rpath: component_rpath)
endif

adapters = {
  'openmpi': abis.has_key('openmpi'),
  'mpich': abis.has_key('mpich'),
  'component': component['library'] != '' ? [true, 'for Open MPI ' + component['release']] : false,
}
