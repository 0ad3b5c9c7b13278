topo_dep = declare_dependency(
  link_with: static_library('topo', 'cpu_quota.cpp', 'layout.cpp', 'simulated_layout.cpp', 'locality.cpp',
    include_directories: includes, pic: true,
    dependencies: [fmt_dep, dl_dep, hwloc_dep.partial_dependency(compile_args: true, includes: true)]),
  include_directories: includes)
