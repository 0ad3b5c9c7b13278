select_dep = declare_dependency(
  link_with: static_library('select', 'fallbacks.cpp', 'preference.cpp', 'select.cpp',
                            'rules/rules.cpp',
                            dependencies: algorithms_dep, cpp_args: exact_arithmetic, pic: true),
  dependencies: algorithms_dep)
