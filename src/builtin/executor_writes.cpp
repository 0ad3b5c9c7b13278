// The part of the Executor that receives a round's messages, and applies them and its local steps.
#include <algorithm>
#include <array>

#include "builtin/combine.hpp"
#include "builtin/executor.hpp"

namespace ucg {
namespace {

// Messages that are fetched ahead of their turn, and cannot be applied yet, take no more than this.
constexpr std::size_t most_bounced_ahead = 4 << 20U;
constexpr std::size_t combined_at_once = 32 << 10U;
// It stays in a core's own cache, and makes up for a system call.
constexpr std::size_t streamed_at_once = 256 << 10U;

bool folds(const Step& step) { return is_fold(step.action); }

bool applies_in_any_order(const Step& step) { return !folds(step) && !step.overwrites_step; }

void clear(const Region& target) {
  static constexpr std::array<std::byte, 1024> zeros{};
  for (std::size_t at = 0; at < target.size; at += zeros.size())
    target.slice(at, std::min(zeros.size(), target.size - at)).unpack(zeros.data());
}

}  // namespace

// A transport carries several messages at once, and each waits for its receiver to ask.
void Executor::receive_ahead() {
  const std::uint64_t activity = plan_->members.network->activity();
  if (std::exchange(activity_, activity) == activity) return;
  for (Write& write : pending_receives().subspan(1)) {
    if (write.step->link == nullptr || write.step->channel != nullptr) continue;
    const bool needs_no_bounce =
        applies_in_any_order(*write.step) && may_apply(write) && !write.target.is_gapped();
    if (!write.has_arrived && !needs_no_bounce) {
      const std::optional<Fragment> first = write.message.peek();
      if (!first || first->brings_data() || bounced_bytes_ + write.target.size > most_bounced_ahead)
        continue;
    }
    receive(write);
  }
}

// A neighbour can be only a few slots ahead, so it must not wait for one that is late.
void Executor::receive_from_other_neighbors() {
  for (Write& write : pending_receives().subspan(1))
    if (write.step->channel != nullptr && applies_in_any_order(*write.step) && may_apply(write))
      receive(write);
}

bool Executor::receive(Write& write) {
  const PlanStep& step = *write.step;
  if (step.link == nullptr) return true;
  if (!write.has_arrived) {
    const std::optional<Fragment> first = write.message.peek();
    if (!first) return false;
    choose_destination(write, *first);
  }

  const bool bounces = !write.bounced.empty();
  const Region into = bounces ? Region::of(write.bounced) : write.target;
  if (bounces || !folds(step))
    return write.message.advance(into.is_gapped() ? nullptr : into.address, write.bounce,
                                 [&](std::size_t offset, std::span<const std::byte> data) {
                                   store(into.slice(offset, data.size()), Region::of(data),
                                         step.last_use && !bounces);
                                 });
  const Region own = blocks_.locate(step.own_operand());
  return write.message.advance(
      nullptr, write.bounce, [&](std::size_t offset, std::span<const std::byte> data) {
        if (!step.returns_slots || !fold_and_return(write, own, offset, data))
          fold(write, own, offset, Region::of(data));
      });
}

// Decides whether a message goes straight to its target.
void Executor::choose_destination(Write& write, const Fragment& first) {
  const PlanStep& step = *write.step;
  const std::size_t length = write.message.length();
  if (has_private_counts_ && !plan_->direct)
    write.target = fit(step.link, step.target.first, write.target, length);
  const bool is_in_turn = &write == &writes_[applied_] || applies_in_any_order(step);
  const bool is_fetched =
      first.protocol == Protocol::rendezvous || first.protocol == Protocol::single_copy;
  const bool folds_whole = folds(step) && (!operands_->folds_fragments() || is_fetched);
  // A message that begins with packets may go on by rendezvous.
  const bool may_be_fetched = step.channel == nullptr && (is_fetched || first.data.size() < length);
  if (length > 0 && (!is_in_turn || !may_apply(write) || folds_whole || write.target.empty()))
    borrow_bounce(write, length);
  else if (may_be_fetched && (write.target.is_gapped() || folds(step)))
    borrow_bounce(write, 0);
  else if (first.protocol == Protocol::single_copy && streams_single_copy(write))
    write.message.stream_through({streaming_room_.reserve(streamed_at_once), streamed_at_once});
  else if (!folds(step))
    write.message.let_sender_write(step.load, step.last_use && outgrows_cache_);
  write.has_arrived = true;
}

// The kernel reads each line of a target before it writes it. Where those come from memory, a
// second copy costs less, provided that its buffer is used often enough to be in the cache.
bool Executor::streams_single_copy(const Write& write) const {
  return has_nontemporal_stores && write.step->last_use &&
         written_bytes_ > std::max<std::uint64_t>(plan_->members.cache_share, 8 * streamed_at_once);
}

bool Executor::may_apply(const Write& write) const {
  return sends_running_ == 0 || !write.step->overwrites_send;
}

void Executor::apply(Write& write) {
  const PlanStep& step = *write.step;
  if (plan_->direct) {
    apply_to_relay(write);
  } else if (step.link == nullptr || !write.bounced.empty()) {
    const auto own = [this](const Range& range) { return blocks_.locate(range); };
    const Region& target = write.target;
    const Region message = Region::of(write.bounced);
    switch (step.action) {
      case Action::receive: store(target, message, step.last_use); break;
      case Action::copy: store(target, own(step.left), step.last_use); break;
      case Action::fold_after:
      case Action::fold_before: fold(write, own(step.own_operand()), 0, message); break;
      case Action::reduce: combine(target, own(step.left), own(step.right)); break;
      case Action::clear: clear(target); break;
      case Action::send: break;
    }
  }
  give_back_bounce(write);
}

void Executor::apply_to_relay(const Write& write) {
  const PlanStep& step = *write.step;
  if (step.link == nullptr)
    relay_.copy(step.target, step.left);
  else if (!relay_.unpack(step.target, write.bounced))
    throw Mismatch(step.link, header_for(0), header_for(write.bounced.size()));
}

// The latest to be given back is used again, so steps that follow each other share one.
void Executor::borrow_bounce(Write& write, std::size_t bytes) {
  Storage bounce;
  if (!spare_bounces_.empty()) {
    bounce = std::move(spare_bounces_.back());
    spare_bounces_.pop_back();
  }
  write.bounced = {bounce.reserve(bytes), bytes};
  write.bounce = std::move(bounce);
  bounced_bytes_ += bytes;
}

void Executor::give_back_bounce(Write& write) {
  if (write.bounce.capacity() == 0) return;
  bounced_bytes_ -= std::exchange(write.bounced, {}).size();
  spare_bounces_.push_back(std::exchange(write.bounce, {}));
}

void Executor::store(const Region& to, const Region& data, bool last_use) const {
  if (data.is_gapped())
    copy(to, data);
  else if (last_use && outgrows_cache_ && !to.is_gapped())
    copy_nontemporal(to.address, {data.address, to.size});
  else
    to.unpack(data.address);
}

// The fragment lies `offset` bytes into its message.
[[gnu::always_inline]] inline void Executor::fold(const Write& write, const Region& own,
                                                  std::size_t offset, const Region& fragment) {
  const PlanStep& step = *write.step;
  const Region target = write.target.slice(offset, fragment.size);
  const Region ours = own.slice(offset, fragment.size);
  if (step.continues_fold || step.is_continued) [[unlikely]] {
    std::byte* running = running_value_.reserve(accumulator_width * write.target.size);
    accumulate(*operands_->accumulator, step, running + (accumulator_width * offset), target, ours,
               fragment.address);
    return;
  }
  const bool after = step.action == Action::fold_after;
  combine(target, after ? ours : fragment, after ? fragment : ours);
}

// Returns false, having done nothing, unless the fragment can be the next that its peer is sent.
bool Executor::fold_and_return(const Write& write, const Region& own, std::size_t offset,
                               std::span<const std::byte> fragment) {
  const PlanStep& step = *write.step;
  Channel* channel = step.channel;
  if (channel == nullptr || offset != returned_ || sends_running_ > 0 ||
      operands_->kernel == nullptr || own.is_gapped() || !can_send_at_once(*channel))
    return false;
  std::byte* slot = channel->returnable_slot(fragment);
  if (slot == nullptr) return false;
  const std::byte* ours = own.address + offset;
  const bool after = step.action == Action::fold_after;
  operands_->kernel(slot, after ? ours : slot, after ? slot : ours,
                    fragment.size() / operands_->element_size);
  channel->return_slot(header_);
  returned_ += fragment.size();
  if (!step.last_use || step.target.buffer != Buffer::scratch)
    store(write.target.slice(offset, fragment.size()), Region::of(fragment), step.last_use);
  return true;
}

void Executor::combine(const Region& target, const Region& left, const Region& right) {
  const Operands& operands = *operands_;
  CombiningRoom room{};
  if (needs_room(operands)) {
    const std::size_t bytes =
        std::max(operands.element_size, std::min(target.size, combined_at_once));
    const std::size_t half = (bytes + Storage::alignment - 1) & ~(Storage::alignment - 1);
    const std::size_t second = operands.has_datatypes() ? half : 0;
    std::byte* memory = combining_room_.reserve(half + second);
    room = {memory, memory + second, bytes};
  }
  ucg::combine(operands, target, left, right, room);
}

}  // namespace ucg
