#include "builtin/short_run.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <span>

namespace ucg {
namespace {

constexpr std::size_t scratch_bytes = 4096;

class ShortRun {
 public:
  ShortRun(const Operands& operands, std::byte* scratch, Tags tags, Waiter& waiter)
      : bases_{const_cast<std::byte*>(operands.input), operands.output, scratch},
        block_(operands.count * operands.element_size),
        operands_(operands),
        tags_(tags),
        waiter_(waiter) {}

  void run_round(const PlanStep* step, const PlanStep* others, const PlanStep* end) const {
    for (; step != others; ++step) {
      if (!send(*step)) [[unlikely]] {
        send_when_possible({step, others}, {others, end});
        break;
      }
    }
    // Or each would miss the cache only when the one before it has arrived.
    for (step = others + 1; step < end; ++step)
      if (step->channel != nullptr) step->channel->prefetch_head();
    for (step = others; step != end; ++step) {
      if (step->channel == nullptr) {
        apply(*step, nullptr);
      } else {
        apply(*step, await(*step));
        step->channel->pop(tags_.from(step->peer));
      }
    }
  }

 private:
  std::byte* at(const Range& range) const {
    return bases_[static_cast<std::size_t>(range.buffer)] + range.first * block_;
  }

  bool send(const PlanStep& step) const {
    if (!step.channel->has_room()) return false;
    step.channel->push(tags_.to(step.peer), {at(step.left), step.left.count * block_},
                       Carrier::cell, false);
    return true;
  }

  // One full ring must hold up neither the other sends nor those who are sending to this rank.
  [[gnu::noinline]] void send_when_possible(std::span<const PlanStep> sends,
                                            std::span<const PlanStep> others) const {
    std::bitset<ArenaMemory::ring_count> sent;
    while (true) {
      for (std::size_t i = 0; i < sends.size(); ++i) sent[i] = sent[i] || send(sends[i]);
      if (sent.count() == sends.size()) return;
      for (const PlanStep& step : others)
        if (step.channel != nullptr) step.channel->peek(tags_.from(step.peer));
      waiter_.pause();
    }
  }

  const std::byte* await(const PlanStep& step) const {
    const std::size_t length = step.target.count * block_;
    while (true) {
      for (unsigned polls = waiter_.polls_between_pauses; polls > 0; --polls) {
        step.channel->expect(length);
        if (const std::optional<Piece> piece = step.channel->peek(tags_.from(step.peer))) {
          if (piece->data.size() != length || piece->carrier != Carrier::cell) wrong_length();
          return piece->data.data();
        }
      }
      waiter_.pause();
    }
  }

  void apply(const PlanStep& step, const std::byte* message) const {
    if (block_ == 0) return;
    const std::byte* left = step.action == Action::receive || step.action == Action::fold_before
                                ? message
                                : at(step.left);
    if (step.action == Action::receive || step.action == Action::copy) {
      copy_short(at(step.target), {left, step.target.count * block_});
    } else {
      const std::byte* right = step.action == Action::fold_after ? message : at(step.right);
      operands_.kernel(at(step.target), left, right, step.target.count * operands_.count);
    }
  }

  std::array<std::byte*, 3> bases_;  // by Buffer
  std::size_t block_;
  const Operands& operands_;
  Tags tags_;
  Waiter& waiter_;
};

}  // namespace

std::size_t short_block_limit_of(const Plan& plan) {
  const CollectiveTraits& traits = traits_of(plan.collective);
  const bool has_one_length =
      traits.geometry != Geometry::shared_counts && traits.geometry != Geometry::private_counts;
  const bool must_move_result = plan.in_place && traits.reduces && traits.input_per_rank;
  if (plan.uses_worker || plan.blocks > 1 || !has_one_length || must_move_result) return 0;

  std::size_t longest = scratch_bytes / std::max(plan.scratch_blocks, 1U);
  for (const PlanStep& step : plan.steps) {
    if (step.action == Action::clear) return 0;
    const Range& message = step.action == Action::send ? step.left : step.target;
    if (step.channel != nullptr && message.count > 0)
      longest = std::min(longest, Cell::capacity / message.count);
  }
  return longest + 1;
}

void run_short(Plan& plan, const Operands& operands, Tags tags, Waiter& waiter) {
  const PlanUse in_use = use(plan);
  alignas(line_bytes) std::array<std::byte, scratch_bytes> scratch;
  const ShortRun run(operands, scratch.data(), tags, waiter);
  const PlanStep* steps = plan.steps.data();
  for (const Round& round : plan.rounds)
    run.run_round(steps + round.first, steps + round.first_other, steps + round.end);
}

}  // namespace ucg
