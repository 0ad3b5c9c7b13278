// The Highway targets that this CPU can run.
#pragma once

#include <hwy/targets.h>
#include <sys/auxv.h>

#include <cstdint>

namespace ucg {

inline std::int64_t cpu_targets() {
  std::int64_t targets = HWY_ENABLED_BASELINE;
#if HWY_ARCH_X86
  __builtin_cpu_init();
  if (__builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul")) {
    if (__builtin_cpu_supports("sse4.2")) targets |= HWY_SSE4;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("fma"))
      targets |= HWY_AVX2;
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
      targets |= HWY_AVX3;
  }
#elif HWY_ARCH_ARM_A64
  if ((getauxval(AT_HWCAP) & HWCAP_AES) != 0) targets |= HWY_NEON;
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) != 0) targets |= HWY_SVE;
#endif
  return targets;
}

}  // namespace ucg
