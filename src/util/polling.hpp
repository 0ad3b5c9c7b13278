// What a loop that polls needs.
#pragma once

#include <hwy/cache_control.h>

#include <chrono>
#include <ctime>

namespace ucg {

// A short rest, which leaves the awaited line and the core to others.
inline void cpu_relax() {
#ifdef __aarch64__
  __asm__ volatile("isb");  // Highway's pause is empty here, and so is `yield` on most cores
#else
  hwy::Pause();
#endif
}

// A clock that is cheap enough to read at every poll, and ticks every few milliseconds.
inline std::chrono::nanoseconds coarse_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace ucg
