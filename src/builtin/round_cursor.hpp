// Goes through a plan's rounds. Those of a compressed plan are expanded one at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "builtin/plan.hpp"

namespace ucg {

// Either part may be empty.
struct RoundSteps {
  std::span<const PlanStep> sends, others;
};

class RoundCursor {
 public:
  // Only a plan that is not compressed can begin at a later step.
  void rewind(const Plan& plan, std::uint32_t first_step = 0) {
    plan_ = &plan;
    step_ = first_step;
    round_ = 0;
    if (plan.compressed) [[unlikely]] {
      if (!reader_) reader_ = std::make_unique<CompressedSteps::Reader>();
      reader_->rewind(*plan.compressed);
    }
    while (first_step > 0 && plan.rounds[round_].end <= first_step) ++round_;
  }

  // Returns false at the end. The steps last until the next call. Those that are not `needed` may
  // be left out, and then their peers get no link.
  template <typename Needed>
  bool next(RoundSteps& steps, Needed needed) {
    if (plan_->compressed) [[unlikely]]
      return expand(steps, needed);
    if (round_ == plan_->rounds.size()) return false;
    const Round& round = plan_->rounds[round_++];
    const PlanStep* all = plan_->steps.data();
    const std::uint32_t first_other = std::max(step_, round.first_other);
    steps = {{all + step_, all + first_other}, {all + first_other, all + round.end}};
    step_ = round.end;
    return true;
  }

 private:
  template <typename Needed>
  [[gnu::noinline]] bool expand(RoundSteps& steps, Needed needed) {
    using Boundary = CompressedSteps::Boundary;
    expanded_.clear();
    std::size_t sends = 0;
    for (; const CompressedSteps::Entry* entry = reader_->current(); reader_->advance()) {
      const bool is_full = expanded_.size() >= plan_->widest_round;
      if (!expanded_.empty() && (entry->boundary == Boundary::round ||
                                 (entry->boundary == Boundary::optional && is_full)))
        break;
      if (!needed(entry->step)) continue;
      PlanStep& step = expanded_.emplace_back(entry->step);
      if (is_local(step.action)) continue;
      step.link = plan_->members.link(step.peer);
      step.channel = step.link->channel();
      if (step.action == Action::send) ++sends;
    }
    steps = {std::span(expanded_).first(sends), std::span(expanded_).subspan(sends)};
    return !expanded_.empty();
  }

  const Plan* plan_ = nullptr;
  std::uint32_t round_ = 0, step_ = 0;
  std::unique_ptr<CompressedSteps::Reader> reader_;
  std::vector<PlanStep> expanded_;
};

}  // namespace ucg
