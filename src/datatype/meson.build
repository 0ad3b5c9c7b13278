datatype_dep = declare_dependency(
  link_with: static_library('datatype', 'datatype.cpp', 'packing.cpp', 'region.cpp',
    include_directories: includes, pic: true),
  include_directories: includes)
