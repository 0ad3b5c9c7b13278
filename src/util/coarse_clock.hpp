// A clock that is cheap enough to read at every poll, and ticks every few milliseconds.
#pragma once

#include <chrono>
#include <ctime>

namespace ucg {

inline std::chrono::nanoseconds coarse_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace ucg
