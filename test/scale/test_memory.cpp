// What a rank needs for `auto`'s choice, counted in the schedule.
#include <gtest/gtest.h>

#include <set>

#include "../algorithms/layouts.hpp"
#include "select/select.hpp"

namespace ucg {
namespace {

using enum Collective;
using test::regular;

constexpr std::uint64_t kib = 1024, mib = kib * kib;

// The bytes of the longest block in one pass.
std::uint64_t block_bytes(const Call& call, std::uint64_t segment, const Schedule& schedule) {
  const std::uint64_t elements = call.bytes / call.element_size;
  const std::uint64_t block =
      (elements + schedule.blocks - 1) / schedule.blocks * call.element_size;
  return segment == 0 ? block : std::min(block, segment);
}

// The scratch that is written, the buffers in which messages wait, and the copy of a left operand
// that the user's op would overwrite. Messages that can be folded at once share a buffer.
std::uint64_t blocks_needed(const Schedule& schedule) {
  std::vector<bool> written(schedule.scratch_blocks);
  std::uint64_t waiting = 0;
  std::uint64_t copied = 0;
  for (const Round& round : schedule.rounds) {
    bool awaits_sends = false;
    std::uint64_t shared = 0;
    std::uint64_t own = 0;
    for (std::uint32_t index = round.first_other; index < round.end; ++index) {
      const Step& step = schedule.steps[index];
      const std::uint64_t count = step.target.count;
      const bool folds = step.action == Action::fold_after || step.action == Action::fold_before;
      if (step.target.buffer == Buffer::scratch)
        std::fill_n(written.begin() + step.target.first, count, true);
      if (step.left == step.target) copied = std::max(copied, count);
      awaits_sends |= step.overwrites_send;
      if (is_local(step.action)) continue;
      if (awaits_sends && (folds || step.overwrites_send || step.overwrites_step))
        own += count;
      else if (folds)
        shared = std::max(shared, count);
    }
    waiting = std::max(waiting, shared + own);
  }
  return std::count(written.begin(), written.end(), true) + waiting + copied;
}

// Of the neediest among a sample of ranks, in place or not.
std::uint64_t need(const Layout& layout, const Call& call, const Candidate& candidate) {
  const Rank size = layout.size();
  std::uint64_t most = 0;
  for (const Rank rank : std::set<Rank>{0, 1 % size, 2 % size, size / 2, size - 1}) {
    for (const bool in_place : {false, traits_of(call.collective).reduces}) {
      const Schedule schedule = build_schedule(
          *candidate.algorithm, {layout, rank, size / 2, in_place, candidate.parameters});
      most = std::max(most, candidate.segments_in_flight * blocks_needed(schedule) *
                                block_bytes(call, candidate.segment, schedule));
    }
  }
  return most;
}

// Of every algorithm that `auto` may take, whichever the machine's constants favour.
void expect_at_most(std::uint64_t limit, const Policy& policy, const Layout& layout,
                    const Call& call) {
  for (const Candidate& candidate : candidates(policy, layout, call))
    EXPECT_LE(need(layout, call, candidate), limit)
        << traits_of(call.collective).name << " by " << candidate.algorithm->name << " on "
        << layout.size() << " ranks, " << layout.nodes().units() << " nodes: " << call.bytes
        << " bytes in elements of " << call.element_size;
}

Layout with_node_sizes(std::initializer_list<std::uint32_t> sizes) {
  std::vector<Place> places;
  for (const std::uint32_t size : sizes) places.insert(places.end(), size, {places.size(), 0});
  return Layout(places);
}

const std::vector<Layout> layouts{regular(1, 1, 2),    regular(1, 1, 3),
                                  regular(1, 1, 8, 4), regular(1, 1, 16, 8),
                                  regular(1, 2, 48),   regular(4, 1, 4, 8),
                                  regular(27, 1, 1),   regular(64, 1, 2),
                                  regular(9, 2, 12),   with_node_sizes({32, 2, 32, 32, 32})};

TEST(Memory, IsThreeElementsWhereAnElementIsLarge) {
  // The threshold lets the numbered algorithms in too.
  const Policy policy{.large_datatype = UINT64_MAX};
  for (const Layout& layout : layouts)
    for (const Collective collective : all_collectives)
      for (const std::uint64_t count : {1, 1000})
        for (const bool commutative : {true, false})
          if (traits_of(collective).reduces)
            expect_at_most(48 * mib, policy, layout,
                           {collective, count * 16 * mib, 16 * mib, commutative, false});
}

// The limits are those of the manual.
TEST(Memory, DoesNotGrowWithTheMessage) {
  for (const Layout& layout : layouts) {
    for (const Collective collective : all_collectives) {
      const CollectiveTraits& traits = traits_of(collective);
      if (traits.geometry == Geometry::none || traits.geometry == Geometry::private_counts)
        continue;
      const std::uint64_t segment = layout.nodes().units() > 1 ? 512 * kib : 128 * kib;
      const std::uint64_t ranks = layout.size();
      const std::uint64_t limit = traits.geometry == Geometry::split ? 24 * segment + ranks * 256
                                                                     : 64 * mib + ranks * 64 * kib;
      for (const std::uint64_t bytes : {100 * kib, 500 * kib, 2000 * kib, 8000 * kib, 1000 * mib}) {
        expect_at_most(limit, {}, layout, {collective, bytes, 1, true, false});
        if (traits.reduces)
          expect_at_most(limit, {}, layout, {collective, bytes, 100 * kib, true, false});
      }
    }
  }
}

TEST(Memory, IsThreeElementsOn20000Ranks) {
  const Layout layout = regular(200, 2, 50);
  for (const Collective collective : all_collectives) {
    if (!traits_of(collective).reduces) continue;
    const Call call{collective, mib, mib, true, false};
    EXPECT_LE(need(layout, call, candidates({}, layout, call).at(0)), 3 * mib)
        << traits_of(collective).name;
  }
}

// Only recursive halving has the fixed order.
TEST(Memory, DoesNotLeaveAReproducibleCallWithoutAnAlgorithm) {
  const Call call{reduce_scatter_block, 16 * mib, 16 * mib, true, false};
  EXPECT_EQ(choose({.reproducible = true}, {}, regular(1, 1, 16), call).algorithm->order,
            Order::fixed);
}

}  // namespace
}  // namespace ucg
