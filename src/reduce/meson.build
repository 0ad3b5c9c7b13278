reduce_args = [
  # A fused multiply-add rounds once, so its bits would depend on the CPU.
  '-ffp-contract=off',
  # These targets add nothing to the ones next to them.
  '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)',
]
reduce_dep = declare_dependency(
  link_with: static_library('reduce', 'kernels.cpp', cpp_args: reduce_args,
    include_directories: includes, dependencies: hwy_dep, pic: true),
  include_directories: includes, dependencies: hwy_dep)
