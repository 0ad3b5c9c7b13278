#include "algorithms/builder.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <memory_resource>
#include <set>
#include <utility>

namespace ucg {
namespace {

// Most rounds are small, and their bookkeeping need not touch the heap. The standard's
// monotonic_buffer_resource would do, but that it grows by floating-point arithmetic.
class RoundMemory final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (std::align(alignment, bytes, next_, room_) == nullptr) {
      room_ = std::max(stack_.size(), bytes + alignment);
      next_ = heap_.emplace_back(room_).data();
      std::align(alignment, bytes, next_, room_);
    }
    room_ -= bytes;
    return std::exchange(next_, static_cast<std::byte*>(next_) + bytes);
  }
  void do_deallocate(void* /*memory*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::array<std::byte, 4096> stack_;
  std::vector<std::vector<std::byte>> heap_;
  void* next_ = stack_.data();
  std::size_t room_ = stack_.size();
};

// Blocks, kept as disjoint intervals so that the cost does not grow with a range's length.
class BlockSet {
 public:
  explicit BlockSet(std::pmr::memory_resource* memory) : starts_by_end_(memory) {}

  bool overlaps(Range range) const {
    const auto next = starts_by_end_.upper_bound(start_of(range));
    return range.count > 0 && next != starts_by_end_.end() &&
           next->second < start_of(range) + range.count;
  }

  void insert(Range range) {
    if (range.count == 0) return;
    std::uint64_t start = start_of(range);
    std::uint64_t end = start + range.count;
    auto next = starts_by_end_.lower_bound(start);
    for (; next != starts_by_end_.end() && next->second <= end; next = starts_by_end_.erase(next)) {
      start = std::min(start, next->second);
      end = std::max(end, next->first);
    }
    starts_by_end_.emplace_hint(next, end, start);
  }

 private:
  static std::uint64_t start_of(Range range) {
    return static_cast<std::uint64_t>(range.buffer) << 32U | range.first;
  }

  std::pmr::map<std::uint64_t, std::uint64_t> starts_by_end_;
};

// Takes as many of the steps [first, limit) as one round can hold.
Round take_round(const std::vector<Step>& steps, std::uint32_t first, std::uint32_t limit,
                 std::pmr::memory_resource* memory) {
  std::uint32_t next = first;
  std::pmr::set<Rank> peers(memory);
  while (next < limit && steps[next].action == Action::send &&
         peers.insert(steps[next].peer).second)
    ++next;
  const std::uint32_t first_other = next;
  peers.clear();
  while (next < limit && steps[next].action != Action::send &&
         (is_local(steps[next].action) || peers.insert(steps[next].peer).second))
    ++next;
  return {first, first_other, next};
}

// Makes one round of two that are adjacent, if one can hold them.
bool join(std::vector<Step>& steps, Round& first, const Round& second,
          std::pmr::memory_resource* memory) {
  std::vector<Step> both;
  for (const bool sends : {true, false})
    for (std::uint32_t i = first.first; i < second.end; ++i)
      if ((steps[i].action == Action::send) == sends) both.push_back(steps[i]);
  const Round joined = take_round(both, 0, second.end - first.first, memory);
  if (joined.end < both.size()) return false;
  std::ranges::copy(both, steps.begin() + first.first);
  first = {first.first, first.first + joined.first_other, second.end};
  return true;
}

void mark_overwrites(std::vector<Step>& steps, const Round& round,
                     std::pmr::memory_resource* memory) {
  BlockSet sent(memory);
  BlockSet used(memory);
  for (std::uint32_t i = round.first; i < round.first_other; ++i) sent.insert(steps[i].left);
  for (std::uint32_t i = round.first_other; i < round.end; ++i) {
    Step& step = steps[i];
    step.overwrites_send = sent.overlaps(step.target);
    step.overwrites_step = used.overlaps(step.target);
    for (const Range range : {step.target, step.left, step.right}) used.insert(range);
  }
}

void mark_continued_folds(std::vector<Step>& steps, const Round& round) {
  for (std::uint32_t i = round.first_other + 1; i < round.end; ++i) {
    Step& earlier = steps[i - 1];
    Step& step = steps[i];
    earlier.is_continued = step.continues_fold = is_fold(earlier.action) && is_fold(step.action) &&
                                                 earlier.target == step.target &&
                                                 step.own_operand() == step.target;
  }
}

}  // namespace

Builder::Builder(Collective collective, const ScheduleSpec& spec)
    : RankView(spec.layout, spec.rank, traits_of(collective).rooted ? spec.root : 0),
      collective_(collective),
      parameters_(spec.parameters),
      in_place_(collective == Collective::bcast ||
                (spec.in_place && (!traits_of(collective).rooted || is_root()))),
      lengths_by_rank_(traits_of(collective).geometry == Geometry::shared_counts ||
                       (spec.uneven && traits_of(collective).geometry == Geometry::equal)) {}

Range Builder::whole(Buffer buffer) const {
  const CollectiveTraits& traits = traits_of(collective_);
  const bool per_rank = buffer == Buffer::input ? traits.input_per_rank : traits.output_per_rank;
  return {buffer, 0, per_rank ? size() : blocks_};
}

Range Builder::input() const {
  const CollectiveTraits& traits = traits_of(collective_);
  if (!in_place_ || result_stays_in_input(traits)) return whole(Buffer::input);
  const Range all = whole(Buffer::output);
  return traits.output_per_rank && !traits.input_per_rank ? all.block(rank()) : all;
}

Range Builder::output() const {
  return in_place_ && result_stays_in_input(traits_of(collective_))
             ? whole(Buffer::input).block(rank())
             : whole(Buffer::output);
}

Range Builder::scratch(std::uint32_t count, std::uint32_t like) {
  const std::uint32_t period = lengths_by_rank_ ? size() : blocks_;
  const std::uint32_t gap = (like % period + period - next_scratch_ % period) % period;
  const Range range{Buffer::scratch, next_scratch_ + gap, count};
  next_scratch_ = range.end();
  return range;
}

Partial Builder::partial() {
  const bool has_output = !traits_of(collective_).rooted || is_root();
  return {input(), has_output ? output() : scratch_like(input())};
}

void Builder::send(Rank peer, Range source) {
  add({.action = Action::send, .peer = peer, .left = source});
}

void Builder::receive(Rank peer, Range target) {
  add({.action = Action::receive, .peer = peer, .target = target});
}

void Builder::fold_after(Rank peer, Partial& sum) {
  add({.action = Action::fold_after, .peer = peer, .target = sum.home, .left = sum.value});
  sum.value = sum.home;
}

void Builder::fold_before(Rank peer, Partial& sum) {
  add({.action = Action::fold_before, .peer = peer, .target = sum.home, .right = sum.value});
  sum.value = sum.home;
}

void Builder::fold(Rank peer, Partial& sum) {
  peer < rank() ? fold_before(peer, sum) : fold_after(peer, sum);
}

void Builder::reduce(Range target, Range left, Range right) {
  add({.action = Action::reduce, .target = target, .left = left, .right = right});
}

void Builder::copy(Range target, Range source) {
  if (target == source) return;
  const bool gapped = collective_ == Collective::allgatherv;
  const std::uint32_t parts = gapped ? target.count : 1;
  for (std::uint32_t part = 0; part < parts; ++part)
    add({.action = Action::copy,
         .target = target.share(part, parts),
         .left = source.share(part, parts)});
}

void Builder::add(Step step) {
  if (step.target.count == 0 && step.left.count == 0) return;
  if (traits_of(collective_).geometry == Geometry::none) {
    // A barrier is an allreduce of which only the messages remain.
    if (is_local(step.action)) return;
    step = {step.action == Action::send ? Action::send : Action::receive, step.peer};
  }
  steps_.push_back(step);
}

void Builder::end_round() {
  round_ends_.push_back(static_cast<std::uint32_t>(steps_.size()));
  if (!overlaps_.empty() && overlaps_.back() == steps_.size()) overlaps_.pop_back();
}

void Builder::overlap_with_next() {
  if (steps_.size() == (round_ends_.empty() ? 0 : round_ends_.back())) return;
  end_round();
  overlaps_.push_back(round_ends_.back());
}

Schedule Builder::finish() && {
  end_round();
  Schedule schedule{.steps = std::move(steps_), .blocks = blocks_};
  std::uint32_t next = 0;
  for (const std::uint32_t limit : round_ends_) {
    while (next < limit) {
      RoundMemory memory;
      const Round round = take_round(schedule.steps, next, limit, &memory);
      if (schedule.rounds.empty() || !std::ranges::binary_search(overlaps_, next) ||
          !join(schedule.steps, schedule.rounds.back(), round, &memory))
        schedule.rounds.push_back(round);
      mark_overwrites(schedule.steps, schedule.rounds.back(), &memory);
      next = round.end;
    }
  }
  if (parameters_.rounds_once)
    for (const Round& round : schedule.rounds) mark_continued_folds(schedule.steps, round);
  for (const Step& step : schedule.steps)
    if (step.target.buffer == Buffer::scratch)
      schedule.scratch_blocks = std::max(schedule.scratch_blocks, step.target.end());
  return schedule;
}

}  // namespace ucg
