util_dep = declare_dependency(
  link_with: static_library('util', 'files.cpp', 'log.cpp', include_directories: includes,
    dependencies: [fmt_dep, ucx_dep.partial_dependency(compile_args: true)], pic: true))
