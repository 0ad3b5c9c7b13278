test('scale', executable('test_scale', 'test_growth.cpp', 'test_memory.cpp', 'test_plans.cpp', 'test_wire.cpp',
  override_options: 'optimization=0', dependencies: [select_dep, gtest_dep]),
  suite: 'scale', timeout: 120)

executable('time_plans', 'time_plans.cpp',
  objects: libucg_builtin.extract_all_objects(recursive: false), link_args: whole_program,
  dependencies: [select_dep, ucg_dep, transport_dep, fmt_dep])
