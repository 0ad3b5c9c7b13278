perf_options_dep = declare_dependency(
  link_with: static_library('perf_options', 'options.cpp', 'plot.cpp',
    dependencies: [command_line_dep, select_dep], override_options: quick_to_compile),
  dependencies: command_line_dep)
workload_dep = declare_dependency(
  link_with: static_library('perf_workload', 'pattern.cpp', 'workload.cpp',
    include_directories: includes, dependencies: fmt_dep),
  include_directories: includes)

perf_folder = get_option('libexecdir') / 'ucg'
perf_to_lib = '$ORIGIN/../..' / get_option('libdir')
perf_calls = files('calls.cpp')
perf_hosts = []
foreach mpi : mpis
  perf_hosts += 'Host{"@0@","@1@"}'.format(mpi['name'], mpi['launcher'])
  executable('perf_worker_' + mpi['name'],
    'benchmark.cpp', perf_calls, 'floor.cpp', 'ucp_pair.cpp', 'worker.cpp',
    dependencies: [perf_options_dep, workload_dep, mpi['core_dep'], ucx_dep],
    install: true, install_dir: perf_folder, install_rpath: perf_to_lib + ':' + mpi['rpath'])
  executable('perf_probe_' + mpi['name'], 'overheads_probe.cpp',
    include_directories: includes, dependencies: [mpi['dep'], fmt_dep],
    install: true, install_dir: perf_folder, install_rpath: mpi['rpath'])
endforeach

launch_dep = declare_dependency(
  link_with: static_library('launch', 'launch.cpp',
    cpp_args: ['-DUCG_HOSTS=' + ','.join(perf_hosts), '-DUCG_BIN_TO_LIBEXEC="../@0@"'.format(perf_folder)],
    dependencies: [command_line_dep, topo_dep], override_options: quick_to_compile),
  dependencies: topo_dep)

ucg_perf = executable('ucg_perf', 'front.cpp', 'overheads.cpp',
  dependencies: [perf_options_dep, launch_dep], override_options: quick_to_compile, install: true)
