#include "builtin/fast_path.hpp"

#include <algorithm>
#include <span>

namespace ucg {
namespace {

// Polls that take about as long as a few switches between processes.
constexpr unsigned most_stays = 256;

// A round's sends end before its other steps begin, so the steps can simply run in order.
class FastPath {
 public:
  FastPath(const SmallCall& call, Waiter& waiter) : call_(call), waiter_(waiter) {}

  // Returns the first step that it has not run.
  const PlanStep* run_round(const PlanStep* step, const PlanStep* others,
                            const PlanStep* end) const {
    for (std::uint64_t stamp = 0; step != others; ++step) {
      const std::span<const std::byte> data(at(step->left), step->left.count * call_.bytes);
      if (data.size() <= Cell::capacity && can_send_at_once(*step->channel)) [[likely]]
        step->channel->push(call_.header, data, Protocol::cell);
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
    return call_.buffers[static_cast<std::size_t>(range.buffer)] + range.first * call_.bytes;
  }

  [[gnu::noinline]] bool send(const PlanStep& step, std::span<const std::byte> data,
                              std::uint64_t& stamp, bool is_last) const {
    Channel& channel = *step.channel;
    if (step.shared && stamp == 0) stamp = step.link->network().new_stamp();
    while (!channel.peer_is_congested()) {
      if (channel.has_room()) {
        if (data.size() <= Cell::capacity) {
          channel.push(call_.header, data, Protocol::cell);
          return true;
        }
        if (send_in_slot(*step.link, call_.header, data, step.shared ? stamp : 0)) {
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
    const std::size_t length = step.target.count * call_.bytes;
    for (unsigned stays = 0;;) {
      for (unsigned polls = waiter_.polls_between_pauses; polls > 0; --polls) {
        if (length <= Cell::capacity) channel.expect(length);
        const std::optional<Fragment> fragment = channel.peek(call_.header.tag);
        if (!fragment) continue;
        if (*fragment->header != call_.header || !fragment->brings_data() ||
            fragment->data.size() != length) [[unlikely]]
          return false;
        apply(step, fragment->data.data());
        channel.pop(call_.header.tag);
        return true;
      }
      if (step.awaits_oversubscribed && stays < most_stays && !awaits_this_cpu({&step, end}))
        ++stays;
      else if (!waiter_.pause())
        return false;
    }
  }

  // If not, a yield would only pass the CPU among ranks that wait for the same others.
  [[gnu::noinline]] bool awaits_this_cpu(std::span<const PlanStep> steps) const {
    return std::ranges::any_of(steps, [this](const PlanStep& step) {
      return step.channel != nullptr && step.channel->shares_cpu() &&
             !step.channel->peek(call_.header.tag);
    });
  }

  void apply(const PlanStep& step, const std::byte* message) const {
    if (call_.bytes == 0) return;
    const std::byte* left = step.action == Action::receive || step.action == Action::fold_before
                                ? message
                                : at(step.left);
    if (step.action == Action::receive || step.action == Action::copy) {
      copy_short(at(step.target), {left, step.target.count * call_.bytes});
    } else {
      const std::byte* right = step.action == Action::fold_after ? message : at(step.right);
      call_.kernel(at(step.target), left, right, step.target.count * call_.count);
    }
  }

  const SmallCall& call_;
  Waiter& waiter_;
};

}  // namespace

std::size_t fast_path_limit_of(const Plan& plan) {
  if (plan.uses_worker || plan.blocks > 1) return 0;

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

bool run_fast_path(Plan& plan, const SmallCall& call, Waiter& waiter, Checkpoint& checkpoint) {
  const PlanUse in_use = use(plan);
  const FastPath path(call, waiter);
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
