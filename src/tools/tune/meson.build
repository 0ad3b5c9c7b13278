dlib_dep = dependency('dlib-1', required: get_option('tuner'), include_type: 'system')
have_tuner = dlib_dep.found() and meson.get_compiler('cpp').has_header('libfccp/csv.h',
                                                                       required: get_option('tuner'))
if not have_tuner
  subdir_done()
endif

tune_options_dep = declare_dependency(
  link_with: static_library('tune_options', 'hot_spots.cpp', 'options.cpp',
    dependencies: [command_line_dep, select_dep], override_options: quick_to_compile),
  dependencies: [command_line_dep, select_dep])
# All that needs no MPI.
tuning_dep = declare_dependency(
  link_with: static_library('tuning', 'findings.cpp', 'fit.cpp', 'forest.cpp', 'guidelines.cpp',
    'measurements.cpp', 'model.cpp', 'progress.cpp', 'replay.cpp', 'search.cpp', 'space.cpp',
    'verdicts.cpp',
    # The CSV library cuts long names short on purpose.
    cpp_args: meson.get_compiler('cpp').get_supported_arguments('-Wno-stringop-truncation'),
    dependencies: [select_dep, command_line_dep, dlib_dep]),
  dependencies: [select_dep, command_line_dep])

foreach name, abi : abis
  if name == 'standard'
    continue
  endif
  shared_library('tune_worker_' + name,
    perf_calls, 'driver.cpp', 'conclusions.cpp', 'workers.cpp', 'equivalent_schedules.cpp',
    'benchmark.cpp', 'calibrate.cpp', 'job_layout.cpp', 'job_points.cpp', 'main.cpp',
    'host_@0@.cpp'.format(name), kwargs: worker_options,
    dependencies: [tune_options_dep, tuning_dep, workload_dep, settings_dep, abi['core_dep'],
                   ucg_dep, json_dep],
    override_options: 'optimization=1')
endforeach

ucg_tune = executable('ucg_tune', 'front.cpp',
  dependencies: [tune_options_dep, launch_dep], override_options: quick_to_compile, install: true)
