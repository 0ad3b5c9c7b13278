topo_dep = declare_dependency(
  link_with: static_library('topo', 'cpu_quota.cpp', 'layout.cpp', 'simulated_layout.cpp', 'locality.cpp',
    include_directories: includes, dependencies: [fmt_dep, hwloc_dep], pic: true),
  include_directories: includes)
