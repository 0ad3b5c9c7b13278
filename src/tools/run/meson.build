ucg_run = executable('ucg_run', 'main.cpp', 'watcher.cpp', include_directories: includes,
  cpp_args: bin_to_lib_define, dependencies: [fmt_dep, util_dep, own_runtime_dep], install: true)
