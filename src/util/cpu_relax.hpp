// A short rest in a spin loop, which leaves the awaited line and the core to others.
#pragma once

#include <hwy/cache_control.h>

namespace ucg {

inline void cpu_relax() {
#ifdef __aarch64__
  __asm__ volatile("isb");  // Highway's pause is empty here, and so is `yield` on most cores
#else
  hwy::Pause();
#endif
}

}  // namespace ucg
