// Sleeping until a peer has done something. docs/progress.md says why no wake-up is lost.
#pragma once

#include <array>
#include <chrono>

#include "transport/network.hpp"

namespace ucg {

// Returns when one of the descriptors is readable, or after the time. A negative time is for ever.
void await_readable(std::array<int, 4> descriptors, std::chrono::nanoseconds time);

class Sleeper {
 public:
  // After each pass over the awaited calls that has moved nothing. `network` may be null.
  bool may_sleep(Network* network, bool awaits_neighbors = true);
  // Needs no lock. Each sleep with no news may take twice as long, up to `longest`.
  void sleep(std::chrono::nanoseconds longest, int other_descriptor = -1);
  // After something has moved.
  void start_again() { *this = {}; }

 private:
  static constexpr std::chrono::microseconds first_sleep{250};

  unsigned passes_ = 0;
  std::chrono::nanoseconds time_ = first_sleep;
  std::array<int, 3> descriptors_{-1, -1, -1};
};

}  // namespace ucg
