manual = meson.project_source_root() / 'docs' / 'algorithms.md'

test('algorithms',
  executable('test_algorithms', 'test_builder.cpp', 'test_peers.cpp', 'test_properties.cpp',
    'test_registry.cpp', 'test_verifier.cpp',
    cpp_args: '-DALGORITHMS_MANUAL="@0@"'.format(manual), override_options: 'optimization=0',
    dependencies: [verifier_dep, gtest_dep, rapidcheck_dep]),
  env: test_env, suite: 'algorithms', timeout: 300)
