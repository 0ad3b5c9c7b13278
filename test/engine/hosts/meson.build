member_dep = declare_dependency(
  link_with: static_library('member', 'member.cpp', dependencies: [ucg_dep, fmt_dep]),
  dependencies: [trial_dep, fmt_dep])
executable('soak', 'soak.cpp', dependencies: member_dep)
executable('survivor', 'survivor.cpp', dependencies: [member_dep, ucx_dep])
executable('refuse_reads', 'refuse_reads.c')
shared_module('no_disconnect', 'no_disconnect.c')
foreach mpi : test_hosts
  foreach program : ['absent_rank', 'one_bcast']
    executable(program + '_' + mpi['name'], program + '.c', dependencies: mpi['dep'],
               build_rpath: mpi['rpath'])
  endforeach
endforeach

test('hosts', find_program('../../../contrib/fakehosts'),
     args: ['4', python.full_path(), pytest_args, meson.current_source_dir()],
     is_parallel: false, timeout: 1800)
