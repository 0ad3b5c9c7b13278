ofi_exports = meson.current_source_dir() / 'exports.map'
libucg_ofi = shared_library('ucg_ofi', 'messenger.cpp', 'port.cpp',
  include_directories: includes, dependencies: [libfabric_dep, ucx_dep, own_runtime_dep],
  link_args: '-Wl,--version-script=' + ofi_exports, link_depends: ofi_exports,
  version: meson.project_version(), soversion: '0',
  install: true, install_dir: get_option('libdir') / 'ucx',
  install_rpath: ucx_rpath + ':' + libfabric_dep.get_variable('libdir'))
ofi_build_dir = meson.current_build_dir()
