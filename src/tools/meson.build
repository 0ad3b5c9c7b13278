# For code that only reads options and prints, where CLI11 and JSON take long to optimise.
quick_to_compile = ['optimization=0']
command_line_dep = declare_dependency(
  link_with: static_library('command_line', 'command_line.cpp', 'csv.cpp', 'process.cpp', 'sheet.cpp',
    include_directories: includes, dependencies: [fmt_dep, json_dep],
    override_options: quick_to_compile),
  include_directories: includes, dependencies: [dependency('CLI11'), util_dep, select_dep, fmt_dep])

subdir('info')
subdir('sim')
get_option('tuner').require(mpis.length() > 0, error_message: 'ucg_tune needs an MPI')
if mpis.length() > 0
  subdir('perf')
  subdir('tune')
endif
