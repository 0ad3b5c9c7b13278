// Waiting that keeps everything else moving, and gives the CPU to whoever needs it more.
#pragma once

#include <cstdint>

#include "builtin/module.hpp"
#include "ucg/context.hpp"

namespace ucg {

class PoliteWaiter final : public Waiter {
 public:
  explicit PoliteWaiter(Context& context) : context_(context) {
    ++context_.waiters;
    polls_between_pauses = context_.directory().crowded() ? 1 : 32;
  }
  PoliteWaiter(const PoliteWaiter&) = delete;
  PoliteWaiter& operator=(const PoliteWaiter&) = delete;
  ~PoliteWaiter() { --context_.waiters; }

  bool pause() override;

 private:
  Context& context_;
  unsigned idle_pauses_ = 0;
  std::uint64_t activity_ = 0;
};

template <typename Done>
void Context::wait_until(Done done) {
  for (PoliteWaiter waiter(*this); !done();) waiter.pause();
}

}  // namespace ucg
