// The steps of a wide round would each miss the cache only when the one before it has ended.
#pragma once

#include <span>

#include "builtin/plan_step.hpp"
#include "transport/shm/channel.hpp"

namespace ucg {

inline void prefetch_for_sends(std::span<const PlanStep> sends) {
  if (sends.size() <= 2) [[likely]]
    return;
  for (const PlanStep& step : sends)
    if (step.channel != nullptr) step.channel->prefetch_for_push();
}

inline void prefetch_for_receives(std::span<const PlanStep> steps) {
  for (std::size_t later = 1; later < steps.size(); ++later)
    if (const Channel* channel = steps[later].channel) channel->prefetch_head();
}

}  // namespace ucg
