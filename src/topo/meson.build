topo_dep = declare_dependency(
  link_with: static_library('topo', 'cpu_quota.cpp', 'layout.cpp', 'pretend.cpp', 'whereabouts.cpp',
    include_directories: includes, dependencies: [fmt_dep, hwloc_dep], pic: true),
  include_directories: includes)
