shared_module('saboteur', 'saboteur.c', include_directories: includes,
  dependencies: [dl_dep, ucx_dep.partial_dependency(compile_args: true, includes: true)],
  c_args: '-D_GNU_SOURCE', override_options: 'b_sanitize=none')
shared_module('stalling_clock', 'stalling_clock.cpp', include_directories: includes,
  dependencies: [dl_dep, ucx_dep.partial_dependency(compile_args: true, includes: true)],
  override_options: 'b_sanitize=none')

test('files', executable('test_files', 'test_files.cpp', override_options: 'optimization=0',
  dependencies: [command_line_dep, gtest_dep, dependency('gmock', include_type: 'system')]), suite: 'tools')
if have_tuner
  test('fit', executable('test_fit', 'test_fit.cpp', dependencies: [tuning_dep, gtest_dep]),
    suite: 'tools', timeout: 120)
endif
executable('sessions', 'sessions.c', c_args: '-D_GNU_SOURCE',
  dependencies: [ucg_dep, meson.get_compiler('c').find_library('m')])

tool_tests = ['ucg_info', 'input_and_output', 'drawing', 'manners', 'saved_reports', 'ucg_perf',
  'ucg_run']
if have_simulator
  tool_tests += 'ucg_sim'
endif
foreach tool : tool_tests
  test(tool, python, args: [pytest_args, files('test_@0@.py'.format(tool))],
    suite: 'tools', is_parallel: false, timeout: 900)
endforeach
