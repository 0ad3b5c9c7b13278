// Waiting that keeps everything else moving, and gives the CPU to whoever needs it more.
#pragma once

#include <cstdint>
#include <optional>

#include "builtin/module.hpp"
#include "ucg/context.hpp"
#include "ucg/progress/sleeper.hpp"

namespace ucg {

class ProgressWaiter final : public Waiter {
 public:
  explicit ProgressWaiter(Context& context) : context_(context) {
    ++context_.waiters;
    polls_between_pauses = context_.peers().oversubscribed() ? 1 : 32;
  }
  ProgressWaiter(const ProgressWaiter&) = delete;
  ProgressWaiter& operator=(const ProgressWaiter&) = delete;
  [[gnu::always_inline]] ~ProgressWaiter() {
    --context_.waiters;
    if (sleeper_) [[unlikely]]
      wake_up();
  }

  bool pause() override;
  bool may_use_transport() override {
    context_.note_work_left();
    return true;
  }

  // A component's messages wake nobody.
  bool may_sleep = true;

 private:
  bool is_time_to_sleep() const;
  bool sleep();
  void wake_up();

  Context& context_;
  unsigned pauses_ = 0, idle_pauses_ = 0;  // in all, and since data last moved
  std::uint64_t activity_ = 0;
  std::optional<Sleeper> sleeper_;
};

// For a call that must not wait. It polls for about as long as it takes to make the executor ready
// and come back to it.
class ImpatientWaiter final : public Waiter {
 public:
  ImpatientWaiter() { polls_between_pauses = 128; }
  bool pause() override { return false; }
  bool may_use_transport() override { return false; }
};

template <typename Done>
void Context::wait_until(Done done) {
  for (ProgressWaiter waiter(*this); !done();) waiter.pause();
}

}  // namespace ucg
