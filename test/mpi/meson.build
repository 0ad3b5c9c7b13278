executable('list_algorithms', 'programs/list_algorithms.cpp', dependencies: ucg_dep)
shared_module('keep_loaded', 'preloads/keep_loaded.cpp')
shared_module('polite_host', 'preloads/polite_host.cpp', dependencies: dl_dep)
shared_module('sharp_coll', 'preloads/fake_sharp.c')
foreach runtime : ['cuda', 'amdhip64']
  shared_module(runtime, 'preloads/fake_device.cpp')
endforeach
shared_module('failing_team', 'preloads/failing_team.cpp', include_directories: includes,
              dependencies: ucx_dep.partial_dependency(compile_args: true, includes: true))

scenario_sources = files(
  'harness/buffer.cpp',
  'harness/call.cpp',
  'harness/communicator.cpp',
  'harness/datatype.cpp',
  'harness/elements.cpp',
  'harness/random_type.cpp',
  'harness/scenario.cpp',
  'harness/trial.cpp',
  'scenarios/arguments.cpp',
  'scenarios/background.cpp',
  'scenarios/choices.cpp',
  'scenarios/constructors.cpp',
  'scenarios/device.cpp',
  'scenarios/diagnosis.cpp',
  'scenarios/differential.cpp',
  'scenarios/heap.cpp',
  'scenarios/huge.cpp',
  'scenarios/intercommunicators.cpp',
  'scenarios/layouts.cpp',
  'scenarios/lifetimes.cpp',
  'scenarios/mistakes.cpp',
  'scenarios/neighbors.cpp',
  'scenarios/placement.cpp',
  'scenarios/progress.cpp',
  'scenarios/process.cpp',
  'scenarios/reductions.cpp',
  'scenarios/resources.cpp',
  'scenarios/rounding.cpp',
)

scenario_objects = {}
foreach name, dep : headers
  scenario_objects += {name: static_library('scenarios_' + name, scenario_sources, dependencies: [dep, fmt_dep])}
endforeach

# The programs know nothing of UCG: they link only their MPI.
foreach mpi : test_hosts
  name = mpi['name']
  executable('scenarios_' + name, link_whole: scenario_objects[mpi['headers']],
             dependencies: [mpi['dep'], fmt_dep, dl_dep, threads_dep], build_rpath: mpi['rpath'])
  executable('sends_' + name, 'programs/sends.c', dependencies: [mpi['dep'], dl_dep],
             c_args: '-D_GNU_SOURCE', export_dynamic: true, build_rpath: mpi['rpath'])
  last_words = shared_library('last_words_' + name, 'programs/last_words.c', c_args: '-DLIBRARY',
                              dependencies: mpi['dep'], build_rpath: mpi['rpath'])
  executable('last_words_' + name, 'programs/last_words.c', link_with: last_words,
             dependencies: mpi['dep'], build_rpath: mpi['rpath'])
  shared_module('odd_rank_' + name, 'preloads/odd_rank.cpp', override_options: 'optimization=2',
                dependencies: [headers[mpi['headers']], dl_dep])

  in_c = {'dependencies': [mpi['dep'], dl_dep], 'build_rpath': mpi['rpath']}
  executable('libraries_' + name, 'programs/libraries.c', c_args: '-D_GNU_SOURCE', kwargs: in_c)
  shared_library('extension_' + name, 'programs/libraries.c', c_args: '-D_GNU_SOURCE', kwargs: in_c)
  executable('by_name_' + name, 'programs/by_name.c', dependencies: [headers[mpi['headers']], dl_dep])
  executable('constants_' + name, 'programs/constants.c', include_directories: includes,
             c_args: '-D_GNU_SOURCE',
             dependencies: [mpi['own_headers'], mpi['link'], dl_dep], build_rpath: mpi['rpath'])
  foreach kind : ['1', '2', '3']
    profiler = shared_library('profiler@0@_@1@'.format(kind, name), 'preloads/profiler.c',
                              c_args: ['-D_GNU_SOURCE', '-DKIND=' + kind], kwargs: in_c)
    executable('profiled@0@_@1@'.format(kind, name), '../install/one_allreduce.c',
               link_with: profiler, kwargs: in_c)
  endforeach
  if mpi['family'] == 'openmpi'
    executable('survives_' + name, 'programs/survives.c', kwargs: in_c)
    executable('sanitized_' + name, '../install/one_allreduce.c', kwargs: in_c,
               override_options: 'b_sanitize=address')
  endif

  # For a build whose only news is UCC. The suite `mpi` has these too.
  if have_ucc
    test('components under ' + name, python, suite: 'components', is_parallel: false, timeout: 600,
         args: [pytest_args, files('test_components.py', 'test_devices.py', 'test_loading.py'),
                '--mpi=' + name])
  endif
  foreach title, marks : {'mpi': 'not slow and not threads', 'threads': 'threads', 'slow': 'slow'}
    test('@0@ under @1@'.format(title, name), python,
         args: [pytest_args, meson.current_source_dir(), '--mpi=' + name, '-m', marks],
         suite: title == 'threads' ? ['mpi', title] : title, is_parallel: false, timeout: 1800)
  endforeach
endforeach
