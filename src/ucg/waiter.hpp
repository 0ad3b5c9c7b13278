// Waiting that keeps everything else moving, and gives the CPU to whoever needs it more.
#pragma once

#include <cstdint>

#include "builtin/module.hpp"
#include "ucg/context.hpp"

namespace ucg {

class ProgressWaiter final : public Waiter {
 public:
  explicit ProgressWaiter(Context& context) : context_(context) {
    ++context_.waiters;
    polls_between_pauses = context_.peers().oversubscribed() ? 1 : 32;
  }
  ProgressWaiter(const ProgressWaiter&) = delete;
  ProgressWaiter& operator=(const ProgressWaiter&) = delete;
  ~ProgressWaiter() { --context_.waiters; }

  bool pause() override;

 private:
  Context& context_;
  unsigned idle_pauses_ = 0;
  std::uint64_t activity_ = 0;
};

template <typename Done>
void Context::wait_until(Done done) {
  for (ProgressWaiter waiter(*this); !done();) waiter.pause();
}

}  // namespace ucg
