# UCC must use the UCX of this build, so one beside the MPI comes first.
ucc_places = mpi_prefix != '' ? mpi_libdirs : []
ucc_header_args = mpi_prefix != '' ? ['-isystem' + mpi_prefix / 'include'] : []
libucc = cpp.find_library('ucc', dirs: ucc_places, required: get_option('ucc'),
  has_headers: 'ucc/api/ucc.h', header_args: ucc_header_args)
have_ucc = libucc.found()
if have_ucc
  shared_library('ucg_ucc', 'component.cpp', cpp_args: ucc_header_args, include_directories: includes,
    dependencies: [libucc, own_runtime_dep,
                   ucx_dep.partial_dependency(compile_args: true, includes: true)],
    link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    version: meson.project_version(), soversion: '0',
    install: true, install_dir: get_option('libdir') / 'ucx', install_rpath: ucx_rpath)
endif
