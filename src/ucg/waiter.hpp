// Waiting that keeps everything else moving, and gives the CPU to whoever needs it more.
#pragma once

#include <cstdint>

#include "builtin/component.hpp"
#include "ucg/context.hpp"

namespace ucg {

class PoliteWaiter final : public Waiter {
 public:
  // A pause throws Error if `group` fails meanwhile.
  explicit PoliteWaiter(Context& context, const Group* group = nullptr)
      : context_(context), group_(group) {
    ++context_.waiters;
    polls_between_pauses = context_.directory().crowded() ? 1 : 32;
  }
  PoliteWaiter(const PoliteWaiter&) = delete;
  PoliteWaiter& operator=(const PoliteWaiter&) = delete;
  ~PoliteWaiter() { --context_.waiters; }

  void pause() override;

 private:
  Context& context_;
  const Group* group_;
  unsigned idle_pauses_ = 0;
  std::uint64_t activity_ = 0;
};

template <typename Done>
void Context::wait_until(Done done) {
  for (PoliteWaiter waiter(*this); !done();) waiter.pause();
}

}  // namespace ucg
