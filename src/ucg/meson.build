settings_dep = declare_dependency(
  link_with: static_library('settings', 'settings.cpp', 'tuning.cpp',
    include_directories: includes, dependencies: [fmt_dep, ucx_dep], pic: true),
  dependencies: [select_dep, algorithms_dep, topo_dep, transport_dep])

files_dep = declare_dependency(
  link_with: static_library('files', 'files.cpp', 'report_name.cpp',
    include_directories: includes, dependencies: fmt_dep, pic: true))

ucg_exports = meson.current_source_dir() / 'exports.map'
libucg = shared_library('ucg',
  'api.cpp', 'arguments.cpp', 'blocking.cpp', 'card.cpp', 'components.cpp', 'context.cpp',
  'decisions.cpp', 'delegation.cpp', 'directory.cpp', 'failure_detector.cpp', 'fingerprint.cpp',
  'group.cpp', 'hints.cpp', 'log.cpp', 'mismatch.cpp', 'report.cpp', 'request.cpp',
  'request_failure.cpp', 'roster.cpp', 'setup.cpp', 'timesheet.cpp', 'waiter.cpp',
  dependencies: [settings_dep, files_dep, reduce_dep, transport_dep, fmt_dep, json_dep, dl_dep, threads_dep],
  cpp_args: [whole_program, narrow_copies],
  # The module stays loaded, and points into this library.
  link_args: whole_program + narrow_copies + ['-Wl,--version-script=' + ucg_exports, '-Wl,-z,nodelete'],
  link_depends: ucg_exports,
  version: meson.project_version(), soversion: '0',
  install: true, install_rpath: ucx_rpath)
ucg_dep = declare_dependency(link_with: libucg, include_directories: includes,
  dependencies: ucx_dep.partial_dependency(compile_args: true, includes: true))

install_subdir('../../include/ucg', install_dir: get_option('includedir'))
import('pkgconfig').generate(name: 'ucg', description: 'Collective operations on UCX',
  libraries: ['-L${libdir}', '-lucg'], requires: 'ucx')
