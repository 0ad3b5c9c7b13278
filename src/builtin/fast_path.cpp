#include "builtin/fast_path.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace ucg {
namespace {

// Polls that take about as long as a few switches between processes.
constexpr unsigned most_stays = 256;

// A round's sends end before its other steps begin, so the steps can simply run in order.
class FastPath {
 public:
  FastPath(const Operands& operands, std::byte* scratch, const Header& header, Waiter& waiter)
      : bases_{const_cast<std::byte*>(operands.input), operands.output, scratch},
        block_(operands.count * operands.element_size),
        operands_(operands),
        header_(header),
        waiter_(waiter) {}

  // Returns the first step that it has not run.
  const PlanStep* run_round(const PlanStep* step, const PlanStep* others,
                            const PlanStep* end) const {
    for (std::uint64_t stamp = 0; step != others; ++step) {
      const std::span<const std::byte> data(at(step->left), step->left.count * block_);
      if (data.size() <= Cell::capacity && can_send_at_once(*step->channel)) [[likely]]
        step->channel->push(header_, data, Protocol::cell);
      else if (!send(*step, data, stamp, step + 1 == others))
        return step;
    }
    // Or each would miss the cache only when the one before it has arrived.
    for (const PlanStep* later = others + 1; later < end; ++later)
      if (later->channel != nullptr) later->channel->prefetch_head();
    for (; step != end; ++step) {
      if (step->channel == nullptr)
        apply(*step, nullptr);
      else if (!receive(*step, end))
        break;
    }
    return step;
  }

 private:
  std::byte* at(const Range& range) const {
    return bases_[static_cast<std::size_t>(range.buffer)] + range.first * block_;
  }

  [[gnu::noinline]] bool send(const PlanStep& step, std::span<const std::byte> data,
                              std::uint64_t& stamp, bool is_last) const {
    Channel& channel = *step.channel;
    if (step.shared && stamp == 0) stamp = step.link->network().new_stamp();
    while (!channel.peer_is_congested()) {
      if (channel.has_room()) {
        if (data.size() <= Cell::capacity) {
          channel.push(header_, data, Protocol::cell);
          return true;
        }
        if (send_in_slot(*step.link, header_, data, step.shared ? stamp : 0)) {
          if (is_last) channel.claim_next_slot(data.size());
          return true;
        }
        if (channel.slots_held() == 0) break;  // others have them all
      }
      if (!waiter_.pause()) break;
    }
    return false;
  }

  bool receive(const PlanStep& step, const PlanStep* end) const {
    Channel& channel = *step.channel;
    const std::size_t length = step.target.count * block_;
    for (unsigned stays = 0;;) {
      for (unsigned polls = waiter_.polls_between_pauses; polls > 0; --polls) {
        if (length <= Cell::capacity) channel.expect(length);
        const std::optional<Fragment> fragment = channel.peek(header_.tag);
        if (!fragment) continue;
        if (*fragment->header != header_ || !fragment->brings_data() ||
            fragment->data.size() != length) [[unlikely]]
          return false;
        apply(step, fragment->data.data());
        channel.pop(header_.tag);
        return true;
      }
      if (step.hears_from_crowd && stays < most_stays && !awaits_this_cpu({&step, end}))
        ++stays;
      else if (!waiter_.pause())
        return false;
    }
  }

  // If not, a yield would only pass the CPU among ranks that wait for the same others.
  [[gnu::noinline]] bool awaits_this_cpu(std::span<const PlanStep> steps) const {
    return std::ranges::any_of(steps, [this](const PlanStep& step) {
      return step.channel != nullptr && step.channel->shares_cpu() &&
             !step.channel->peek(header_.tag);
    });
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
  const Header& header_;
  Waiter& waiter_;
};

}  // namespace

std::size_t fast_path_limit_of(const Plan& plan) {
  const Geometry geometry = traits_of(plan.collective).geometry;
  const bool has_one_length =
      geometry != Geometry::shared_counts && geometry != Geometry::private_counts;
  if (plan.uses_worker || plan.blocks > 1 || !has_one_length) return 0;

  std::size_t longest = plan.scratch_blocks > 0 ? Checkpoint::scratch_bytes / plan.scratch_blocks
                                                : Channel::most_at_once;
  for (const PlanStep& step : plan.steps) {
    if (step.action == Action::clear) return 0;
    const Range& message = step.action == Action::send ? step.left : step.target;
    if (step.channel != nullptr && message.count > 0)
      longest = std::min(longest, Channel::most_at_once / message.count);
  }
  return longest + 1;
}

bool run_fast_path(Plan& plan, const Operands& operands, const Header& header, Waiter& waiter,
                   Checkpoint& checkpoint) {
  const PlanUse in_use = use(plan);
  const FastPath path(operands, checkpoint.scratch.data(), header, waiter);
  const PlanStep* steps = plan.steps.data();
  for (const Round& round : plan.rounds) {
    const PlanStep* next =
        path.run_round(steps + round.first, steps + round.first_other, steps + round.end);
    if (next == steps + round.end) continue;
    checkpoint.steps_done = next - steps;
    return false;
  }
  return true;
}

}  // namespace ucg
