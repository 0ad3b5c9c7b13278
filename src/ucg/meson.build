settings_dep = declare_dependency(
  link_with: static_library('settings', 'config/settings.cpp', 'config/job_rules.cpp',
    'config/packed_rules.cpp',
    include_directories: includes, dependencies: [fmt_dep, json_dep, ucx_dep], pic: true),
  dependencies: [select_dep, algorithms_dep, topo_dep, transport_dep])

report_table_dep = declare_dependency(
  link_with: static_library('report_table', 'report/table.cpp', include_directories: includes,
    dependencies: [fmt_dep, json_dep], pic: true, override_options: 'optimization=1'),
  dependencies: json_dep)

ucg_exports = meson.current_source_dir() / 'exports.map'
libucg = shared_library('ucg',
  'agreed_sizes.cpp', 'api.cpp', 'arguments.cpp', 'blocking.cpp', 'context.cpp', 'datatype_api.cpp',
  'decisions.cpp', 'group.cpp', 'member_set.cpp', 'memory_api.cpp', 'message_queues.cpp',
  'neighborhood.cpp', 'request.cpp', 'request_failure.cpp', 'request_message.cpp',
  'waiter.cpp', 'config/hints.cpp',
  'fault/argument_check.cpp', 'fault/failure_detector.cpp', 'fault/mismatch.cpp',
  'fault/watchdog.cpp',
  'plugin/component_team.cpp', 'plugin/loader.cpp', 'plugin/packed_arguments.cpp',
  'progress/background.cpp', 'progress/progress_thread.cpp', 'progress/sleeper.cpp',
  'report/document.cpp', 'report/file_name.cpp', 'report/lateness.cpp', 'report/profile.cpp',
  'report/recording.cpp', 'report/report.cpp', 'report/summary.cpp', 'report/trace.cpp',
  'wireup/bootstrap.cpp', 'wireup/own_info.cpp', 'wireup/peer_directory.cpp',
  'wireup/peer_info.cpp', 'wireup/peer_table.cpp',
  dependencies: [report_table_dep, settings_dep, util_dep, reduce_dep, fmt_dep, json_dep, dl_dep, threads_dep,
                 heap_dep, own_runtime_dep],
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
