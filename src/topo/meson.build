topo_dep = declare_dependency(
  link_with: static_library('topo', 'layout.cpp', include_directories: includes, pic: true),
  include_directories: includes)
