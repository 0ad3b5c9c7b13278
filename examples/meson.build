sum_example = executable('sum', 'sum.c', dependencies: [ucg_dep, threads_dep],
  build_by_default: get_option('tests'))
