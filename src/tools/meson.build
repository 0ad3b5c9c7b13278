# For code that only reads options and prints, where CLI11 and JSON take long to optimise.
quick_to_compile = ['optimization=0']
command_line_dep = declare_dependency(
  link_with: static_library('command_line', 'command_line.cpp', 'csv.cpp', 'process.cpp', 'sheet.cpp',
    include_directories: includes, dependencies: [fmt_dep, json_dep],
    override_options: quick_to_compile),
  include_directories: includes, dependencies: [dependency('CLI11'), util_dep, select_dep, fmt_dep])

bin_to_lib_define = '-DUCG_BIN_TO_LIB="@0@"'.format(bin_to_lib.replace('$ORIGIN/', ''))
libexec = get_option('libexecdir') / 'ucg'
launcher_folders = []
foreach mpi : mpis
  launcher_folders += fs.parent(mpi['launcher'])
endforeach
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: true).stdout().strip()
launch_dep = declare_dependency(
  link_with: static_library('launch', 'installations.cpp', 'launch.cpp',
    cpp_args: [bin_to_lib_define, '-DUCG_BIN_TO_LIBEXEC="../@0@"'.format(libexec),
      '-DUCG_MULTIARCH="@0@"'.format(multiarch),
      '-DUCG_LAUNCHER_FOLDERS="@0@"'.format(':'.join(launcher_folders)),
      '-DUCG_CHOSEN_LAUNCHER="@0@"'.format(mpi_prefix != '' ? mpis[0]['launcher'] : '')],
    dependencies: [command_line_dep, topo_dep], override_options: quick_to_compile),
  dependencies: topo_dep)

# See worker.h.
worker_options = {'name_prefix': '', 'install': true, 'install_dir': module_dir,
  'install_rpath': '$ORIGIN/..:' + ucx_rpath,
  'link_args': '-Wl,--version-script=' + meson.current_source_dir() / 'worker.map'}

subdir('info')
subdir('sim')
get_option('tuner').require(abis.keys().length() > 0, error_message: 'ucg_tune needs an MPI adapter')
if abis.keys().length() > 0
  executable('load_worker', 'load_worker.c', include_directories: includes, dependencies: dl_dep,
    install: true, install_dir: libexec)
  subdir('run')
  subdir('perf')
  subdir('tune')
endif
