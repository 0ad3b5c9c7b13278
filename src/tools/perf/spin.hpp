#pragma once

#include <thread>

namespace ucg::perf {

// Yields after a while, in case the peer needs this CPU.
template <class Condition>
void spin_until(Condition done) {
  for (unsigned spins = 0; !done(); ++spins)
    if (spins > 2000) std::this_thread::yield();
}

}  // namespace ucg::perf
