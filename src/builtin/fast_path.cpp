#include "builtin/fast_path.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "builtin/combine.hpp"
#include "builtin/prefetch.hpp"

namespace ucg {
namespace {

// Polls that take about as long as a few switches between processes.
constexpr unsigned most_stays = 256;

// Returns false unless the packet has left. Whatever goes wrong, the Executor meets it again.
[[gnu::noinline]] bool send_packet(Link& link, const Header& header, const Region& data,
                                   Checkpoint& checkpoint) noexcept {
  try {
    if (data.is_gapped() || data.size > link.limits().packet || !link.open() ||
        !link.has_credit_for(data.size))
      return false;
    checkpoint.packet = link.send_packet(header, data.bytes());
    if (!checkpoint.packet || !checkpoint.packet->finished()) return false;
    checkpoint.packet.reset();
    return true;
  } catch (...) {
    return false;
  }
}

bool is_expected(const Fragment& fragment, const Header& header, std::size_t length) {
  return *fragment.header == header && fragment.brings_data() && fragment.data.size() == length;
}

// The commonest call, of which the compiler can see that nothing is gapped, empty or too long.
class PlainCall {
 public:
  explicit PlainCall(const SmallCall& call) : call_(call) {}

  Region locate(const Range& range) const {
    return {call_.buffers[static_cast<std::size_t>(range.buffer)] + (range.first * call_.bytes),
            range.count * call_.bytes};
  }
  const Header& header_for(std::size_t /*length*/) const { return call_.header; }
  static bool skips(const Region& /*block*/) { return false; }
  static bool is_simple(const Region& /*block*/) { return true; }
  static bool is_simple_copy(const Region& /*target*/, const Region& /*source*/) { return true; }

  static void copy(const Region& target, const Region& source) { target.unpack(source.address); }
  void combine(const PlanStep& step, const Region& target, const Region& left,
               const Region& right) const {
    call_.kernel(target.address, left.address, right.address, step.target.count * call_.count);
  }

 private:
  const SmallCall& call_;
};

// The scratch of a call whose counts are shared, in which blocks follow each other with no gaps.
class PackedScratch {
 public:
  static constexpr std::uint32_t most_blocks = 1024;

  // Returns false unless it fits a checkpoint.
  bool bind(const Plan& plan, const Operands& operands) {
    const Rank ranks = plan.members.layout.size();
    std::size_t bytes = 0;
    offsets_[0] = 0;
    for (std::uint32_t block = 0, rank = 0; block < plan.scratch_blocks; ++block) {
      bytes += operands.output_blocks.counts[rank] * operands.element_size;
      if (bytes > Checkpoint::scratch_bytes) return false;
      offsets_[block + 1] = bytes;
      if (++rank == ranks) rank = 0;
    }
    return true;
  }
  Region locate(std::byte* scratch, const Range& range) const {
    const std::size_t first = offsets_[range.first];
    return {scratch + first, offsets_[range.end()] - first};
  }

 private:
  std::array<std::uint16_t, most_blocks + 1> offsets_;
};

// One with datatypes, a user's op, or counts for each block. A vector is one equal block here.
template <Geometry geometry>
class GeneralCall {
 public:
  GeneralCall(const Operands& operands, const Header& header, std::byte* scratch,
              const PackedScratch& packed, const CombiningRoom& room)
      : operands_(operands), header_(header), scratch_(scratch), packed_(packed), room_(room) {}

  Region locate(const Range& range) const {
    if (geometry == Geometry::shared_counts && range.buffer == Buffer::scratch)
      return packed_.locate(scratch_, range);
    if (geometry == Geometry::shared_counts || geometry == Geometry::private_counts)
      return operands_.displaced_block(range.buffer, range.first);
    const std::size_t bytes = operands_.count * operands_.element_size;
    return (range.buffer == Buffer::scratch ? Region{scratch_} : operands_.start_of(range.buffer))
        .slice(range.first * bytes, range.count * bytes);
  }
  Header header_for(std::size_t length) const {
    Header header;
    header_.copy_to(header);
    if (geometry == Geometry::private_counts) header.bytes = length;
    return header;
  }
  bool skips(const Region& block) const { return block.empty() && !operands_.sends_empty_blocks(); }
  static bool is_simple(const Region& block) { return block.size <= Channel::most_at_once; }
  static bool is_simple_copy(const Region& target, const Region& source) {
    return target.size == source.size && is_simple(target);
  }

  static void copy(const Region& target, const Region& source) {
    source.is_gapped() ? ucg::copy(target, source) : target.unpack(source.address);
  }
  void combine(const PlanStep& /*step*/, const Region& target, const Region& left,
               const Region& right) const {
    if constexpr (geometry == Geometry::equal) ucg::combine(operands_, target, left, right, room_);
  }

 private:
  const Operands& operands_;
  const Header& header_;
  std::byte* scratch_;
  const PackedScratch& packed_;
  const CombiningRoom& room_;
};

// A round's sends end before its other steps begin, so the steps can simply run in order.
template <typename Call>
class FastPath {
 public:
  FastPath(const Call& call, Waiter& waiter, Checkpoint& checkpoint)
      : call_(call), waiter_(waiter), checkpoint_(checkpoint) {}

  bool run(Plan& plan) const {
    const PlanUse in_use = use(plan);
    const PlanStep* steps = plan.steps.data();
    return std::ranges::all_of(plan.rounds, [&](const Round& round) {
      const PlanStep* others = steps + round.first_other;
      const PlanStep* next = run_sends(steps + round.first, others);
      if (next == others) next = run_others(others, steps + round.end);
      if (next == steps + round.end) return true;
      checkpoint_.steps_done = next - steps;
      return false;
    });
  }

 private:
  // These two return the first step that they have not run.
  const PlanStep* run_sends(const PlanStep* step, const PlanStep* end) const {
    prefetch_for_sends({step, end});
    for (std::uint64_t stamp = 0; step != end; ++step) {
      const Region data = call_.locate(step->left);
      if (call_.skips(data)) continue;
      if (step->channel != nullptr && data.size <= Cell::capacity &&
          can_send_at_once(*step->channel)) [[likely]]
        step->channel->push(call_.header_for(data.size), data, Protocol::cell);
      else if (!Call::is_simple(data) || !send(*step, stamp, step + 1 == end))
        break;
    }
    return step;
  }

  const PlanStep* run_others(const PlanStep* step, const PlanStep* end) const {
    prefetch_for_receives({step, end});
    for (; step != end; ++step) {
      const Region target = call_.locate(step->target);
      if (step->channel != nullptr) {
        if (!call_.skips(target) && (!Call::is_simple(target) || !receive(*step, target, end)))
          break;
      } else if (step->link != nullptr) {
        if (!call_.skips(target) && (!Call::is_simple(target) || !receive_packet(*step, target)))
          break;
      } else {
        if (!Call::is_simple_copy(target, call_.locate(step->left))) break;
        apply(*step, target, {});
      }
    }
    return step;
  }

  [[gnu::noinline]] bool send(const PlanStep& step, std::uint64_t& stamp, bool is_last) const {
    const Region data = call_.locate(step.left);
    const Header& header = call_.header_for(data.size);
    // A packet can outlast a call that fails, and this scratch cannot.
    if (step.channel == nullptr)
      return step.left.buffer != Buffer::scratch && waiter_.may_use_transport() &&
             send_packet(*step.link, header, data, checkpoint_);
    Channel& channel = *step.channel;
    if (step.shared && stamp == 0) stamp = step.link->network().new_stamp();
    while (!channel.peer_is_congested()) {
      if (channel.has_room()) {
        if (data.size <= Cell::capacity) {
          channel.push(header, data, Protocol::cell);
          return true;
        }
        if (send_in_slot(*step.link, header, data, step.shared ? stamp : 0)) {
          if (is_last) channel.claim_next_slot(data.size);
          return true;
        }
        if (channel.slots_held() == 0) break;  // others have them all
      }
      if (!waiter_.pause()) break;
    }
    return false;
  }

  bool receive(const PlanStep& step, const Region& target, const PlanStep* end) const {
    Channel& channel = *step.channel;
    const std::size_t length = target.size;
    const Header& header = call_.header_for(length);
    for (unsigned stays = 0;;) {
      for (unsigned polls = waiter_.polls_between_pauses; polls > 0; --polls) {
        if (length <= Cell::capacity) channel.expect(length);
        const std::optional<Fragment> fragment = channel.peek(header.tag);
        if (!fragment) continue;
        if (!is_expected(*fragment, header, length)) [[unlikely]]
          return false;
        apply(step, target, Region::of(fragment->data));
        channel.pop(header.tag);
        return true;
      }
      if (step.awaits_oversubscribed && stays < most_stays && !awaits_this_cpu({&step, end}))
        ++stays;
      else if (!waiter_.pause())
        return false;
    }
  }

  [[gnu::noinline]] bool receive_packet(const PlanStep& step, const Region& target) const {
    Link& link = *step.link;
    const Header& header = call_.header_for(target.size);
    while (waiter_.may_use_transport() && link.open()) {
      std::optional<Fragment> fragment = link.peek(header.tag);
      if (!fragment) {
        link.network().poll_transport();
        fragment = link.peek(header.tag);
      }
      if (fragment) {
        if (!is_expected(*fragment, header, target.size)) break;
        apply(step, target, Region::of(fragment->data));
        link.pop(header.tag);
        return true;
      }
      if (!waiter_.pause()) break;
    }
    return false;
  }

  // If not, a yield would only pass the CPU among ranks that wait for the same others.
  [[gnu::noinline]] bool awaits_this_cpu(std::span<const PlanStep> steps) const {
    return std::ranges::any_of(steps, [this](const PlanStep& step) {
      if (step.channel == nullptr) return step.link != nullptr;
      return step.channel->shares_cpu() && !step.channel->peek(call_.header_for(0).tag);
    });
  }

  void apply(const PlanStep& step, const Region& target, const Region& message) const {
    if (target.empty()) return;
    const Region left = step.action == Action::receive || step.action == Action::fold_before
                            ? message
                            : call_.locate(step.left);
    if (step.action == Action::receive || step.action == Action::copy)
      Call::copy(target, left);
    else
      call_.combine(step, target, left,
                    step.action == Action::fold_after ? message : call_.locate(step.right));
  }

  const Call call_;
  Waiter& waiter_;
  Checkpoint& checkpoint_;
};

}  // namespace

std::size_t fast_path_limit_of(const Plan& plan) {
  if (plan.blocks > 1 || plan.direct || plan.compressed) return 0;
  // Blocks of their own lengths are judged one by one.
  const CollectiveTraits& traits = traits_of(plan.collective);
  if (traits.geometry == Geometry::private_counts) return plan.scratch_blocks == 0 ? SIZE_MAX : 0;
  if (traits.geometry == Geometry::shared_counts)
    return plan.scratch_blocks <= PackedScratch::most_blocks && !traits.reduces ? SIZE_MAX : 0;

  std::size_t longest = plan.scratch_blocks > 0 ? Checkpoint::scratch_bytes / plan.scratch_blocks
                                                : Channel::most_at_once;
  for (const PlanStep& step : plan.steps) {
    if (step.action == Action::clear || step.is_continued) return 0;
    const Range& message = step.action == Action::send ? step.left : step.target;
    if (step.link != nullptr && message.count > 0)
      longest = std::min(longest, Channel::most_at_once / message.count);
  }
  return longest + 1;
}

bool run_fast_path(Plan& plan, const SmallCall& call, Waiter& waiter, Checkpoint& checkpoint) {
  return FastPath(PlainCall(call), waiter, checkpoint).run(plan);
}

bool run_fast_path(Plan& plan, const Operands& operands, const Header& header, Waiter& waiter,
                   Checkpoint& checkpoint) {
  constexpr std::size_t half = 4096;
  alignas(64) std::array<std::byte, 2 * half> memory;
  const CombiningRoom room{memory.data(), &memory[half], half};
  PackedScratch packed;
  const auto run = [&]<Geometry geometry>() {
    const GeneralCall<geometry> call(operands, header, checkpoint.scratch.data(), packed, room);
    return FastPath(call, waiter, checkpoint).run(plan);
  };
  switch (traits_of(operands.collective).geometry) {
    case Geometry::shared_counts:
      return packed.bind(plan, operands) && run.operator()<Geometry::shared_counts>();
    case Geometry::private_counts: return run.operator()<Geometry::private_counts>();
    default: return operands.element_size <= half && run.operator()<Geometry::equal>();
  }
}

}  // namespace ucg
