builtin_exports = meson.current_source_dir() / 'exports.map'
libucg_builtin = shared_library('ucg_builtin',
  'block_map.cpp', 'combine.cpp', 'compressed_steps.cpp', 'executor.cpp', 'executor_failure.cpp',
  'executor_writes.cpp', 'fast_path.cpp', 'module.cpp', 'pipeline.cpp', 'plan.cpp', 'relay.cpp',
  cpp_args: [whole_program, narrow_copies],
  dependencies: [ucg_dep, algorithms_dep, reduce_dep, transport_dep, own_runtime_dep],
  link_args: whole_program + narrow_copies + ['-Wl,--version-script=' + builtin_exports],
  link_depends: builtin_exports,
  version: meson.project_version(), soversion: '0',
  install: true, install_dir: get_option('libdir') / 'ucx',
  install_rpath: '$ORIGIN/..:' + ucx_rpath)
builtin_build_dir = meson.current_build_dir()
