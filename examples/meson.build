sum_example = executable('sum', 'sum.c', dependencies: [ucg_dep, threads_dep],
  build_by_default: get_option('tests'))
shared_module('component', 'component.c', include_directories: includes,
  dependencies: ucx_dep.partial_dependency(compile_args: true, includes: true),
  build_by_default: get_option('tests'))
