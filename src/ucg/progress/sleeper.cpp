#include "ucg/progress/sleeper.hpp"

#include <poll.h>

#include <algorithm>

namespace ucg {

void await_readable(std::array<int, 4> descriptors, std::chrono::nanoseconds time) {
  using namespace std::chrono_literals;
  std::array<pollfd, descriptors.size()> awaited{};
  std::ranges::transform(descriptors, awaited.begin(), [](int it) { return pollfd{it, POLLIN}; });
  const timespec limit{time / 1s, (time % 1s).count()};
  ppoll(awaited.data(), awaited.size(), time >= 0ns ? &limit : nullptr, nullptr);
}

bool Sleeper::may_sleep(Network* network, bool awaits_neighbors) {
  // One call's pass can set aside a fragment or free a slot for another that has had its turn.
  constexpr unsigned passes_after_listening = 2;
  if (network == nullptr) return true;
  if (passes_ == 0 && awaits_neighbors && network->listen_to_neighbors()) time_ = first_sleep;
  if (passes_ == 0 && !awaits_neighbors) network->listen_for_notices();
  if (passes_++ < passes_after_listening) return false;
  passes_ = 0;
  descriptors_ = network->descriptors();
  return network->arm_transports();
}

void Sleeper::sleep(std::chrono::nanoseconds longest, int other_descriptor) {
  await_readable({descriptors_[0], descriptors_[1], descriptors_[2], other_descriptor}, time_);
  time_ = std::min(2 * time_, longest);
}

}  // namespace ucg
