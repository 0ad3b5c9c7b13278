select_sources = files(
  'fallbacks.cpp', 'later_hucx.cpp', 'preference.cpp', 'select.cpp', 'units.cpp', 'rules/audit.cpp',
  'rules/formats.cpp', 'rules/host_algorithms.cpp', 'rules/hucx.cpp',
  'rules/json_tree.cpp', 'rules/mpich.cpp',
  'rules/open_mpi.cpp', 'rules/own_format.cpp', 'rules/pgmpi.cpp', 'rules/rules.cpp',
  'rules/source.cpp')

select_dep = declare_dependency(
  link_with: static_library('select', select_sources, dependencies: [algorithms_dep, fmt_dep, json_dep],
                            pic: true),
  dependencies: [algorithms_dep, fmt_dep])
