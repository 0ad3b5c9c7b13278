# The manual pages come from the tools' own --help, so the tools must run here.
help2man = find_program('help2man',
  required: get_option('man').require(meson.can_run_host_binaries(),
                                      error_message: 'the tools cannot run on this machine'))
foreach tool, purpose : {
    'ucg_info': 'show the settings, choices and plans of UCG',
    'ucg_perf': 'time the collectives of UCG beside those of the host MPI',
    'ucg_run': 'run an MPI program with its collectives on UCG',
    'ucg_sim': 'replay the collectives of UCG on a simulated cluster',
    'ucg_tune': 'find the fastest UCG algorithms for a machine',
  }
  if help2man.found() and is_variable(tool)
    custom_target(output: tool + '.1', input: get_variable(tool),
      command: [find_program('man-page'), help2man, '@INPUT@', purpose, meson.project_version()],
      capture: true, install: true, install_dir: get_option('mandir') / 'man1')
  endif
endforeach

configure_file(input: 'modulefile.in', output: meson.project_version(),
  install_dir: get_option('datadir') / 'modulefiles/ucg',
  configuration: {
    'version': meson.project_version(),
    'prefix': get_option('prefix'),
    'bindir': get_option('prefix') / get_option('bindir'),
    'libdir': get_option('prefix') / get_option('libdir'),
    'ucx_libdir': ucx_rpath,
    'mandir': get_option('prefix') / get_option('mandir'),
  })

manual = get_option('datadir') / 'doc/ucg'
install_data('../LICENSE', '../NEWS', '../README.md', install_dir: manual)
foreach folder : ['docs', 'examples']
  install_subdir('..' / folder, install_dir: manual, exclude_files: 'meson.build')
endforeach
