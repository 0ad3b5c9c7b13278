perf_options_dep = declare_dependency(
  link_with: static_library('perf_options', 'options.cpp', 'plot.cpp',
    dependencies: [command_line_dep, select_dep], override_options: quick_to_compile),
  dependencies: command_line_dep)
workload_dep = declare_dependency(
  link_with: static_library('perf_workload', 'pattern.cpp', 'workload.cpp',
    include_directories: includes, dependencies: fmt_dep),
  include_directories: includes)

perf_calls = files('calls.cpp')
# An MPI that has the standard ABI has its own too.
foreach name, abi : abis
  if name == 'standard'
    continue
  endif
  shared_library('perf_worker_' + name,
    'benchmark.cpp', perf_calls, 'floor.cpp', 'ucp_pair.cpp', 'worker.cpp', kwargs: worker_options,
    dependencies: [perf_options_dep, workload_dep, abi['core_dep'], ucg_dep, ucx_dep])
  shared_library('perf_overlap_' + name, 'overlap_probe.cpp', perf_calls, kwargs: worker_options,
    dependencies: [perf_options_dep, workload_dep, abi['core_dep']])
  shared_library('perf_probe_' + name, 'overheads_probe.cpp', kwargs: worker_options,
    dependencies: [abi['binding_dep'], fmt_dep, own_runtime_dep])
endforeach

ucg_perf = executable('ucg_perf', 'front.cpp', 'overheads.cpp', 'overlap.cpp', 'samples.cpp',
  dependencies: [perf_options_dep, launch_dep], override_options: quick_to_compile, install: true)
