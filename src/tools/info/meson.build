ucg_info = executable('ucg_info',
  'check_rules.cpp', 'doctor.cpp', 'drawing.cpp', 'explain.cpp', 'listings.cpp', 'main.cpp',
  'report_page.cpp', 'saved_report.cpp', 'verify.cpp',
  dependencies: [report_table_dep, command_line_dep, launch_dep, settings_dep, verifier_dep, json_dep, threads_dep],
  override_options: quick_to_compile, install: true, install_rpath: bin_to_lib / 'ucx:' + ucx_rpath)

foreach name, abi : abis
  shared_library('doctor_probe_' + name, 'doctor_probe.cpp', kwargs: worker_options,
    dependencies: [abi['binding_dep'], own_runtime_dep])
endforeach
