simgrid_dep = dependency('simgrid', version: '>=3.32', include_type: 'system',
  required: get_option('simulator'))
have_simulator = simgrid_dep.found()
if not have_simulator
  subdir_done()
endif

replay_dep = declare_dependency(
  link_with: static_library('replay', 'platform.cpp', 'replay.cpp', 'script.cpp',
    dependencies: [select_dep, simgrid_dep, fmt_dep]),
  dependencies: select_dep)
ucg_sim = executable('ucg_sim', 'advice.cpp', 'main.cpp', 'options.cpp',
  dependencies: [replay_dep, command_line_dep, settings_dep],
  override_options: quick_to_compile, install: true, install_rpath: ucx_rpath)
