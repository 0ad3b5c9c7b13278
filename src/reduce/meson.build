# A fused multiply-add rounds once, so its bits would depend on the CPU.
reduce_args = ['-ffp-contract=off']
reduce_dep = declare_dependency(
  link_with: static_library('reduce', 'average.cpp', 'half_kernels.cpp', 'kernels.cpp',
    'padded_pairs.cpp', cpp_args: reduce_args,
    include_directories: includes, dependencies: hwy_dep, pic: true),
  include_directories: includes, dependencies: hwy_dep)
