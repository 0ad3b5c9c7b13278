shared_module('saboteur', 'saboteur.c', include_directories: includes,
  dependencies: [dl_dep, ucx_dep.partial_dependency(compile_args: true, includes: true)],
  c_args: '-D_GNU_SOURCE', override_options: 'b_sanitize=none')

foreach tool : ['ucg_info', 'ucg_perf']
  test(tool, python, args: [pytest_args, files('test_@0@.py'.format(tool))],
    suite: 'tools', is_parallel: false, timeout: 900)
endforeach
