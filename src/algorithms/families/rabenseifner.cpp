// Rabenseifner's reductions: partners swap halves of what they hold, so that each member ends up
// reducing one piece. The distance doubles as in recursive doubling, which gives the same
// expression and keeps the longest messages inside a node.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

Core power_of_two_core(const Team& team) { return core_of(team, std::bit_floor(team.size)); }

// What a member holds after the swaps over less than `distance`.
Range piece_of(Range data, Position member, std::uint32_t distance) {
  for (std::uint32_t bit = 1; bit < distance; bit *= 2) data = data.share(member / bit % 2, 2);
  return data;
}

// Who ends up with a block.
Position owner_of(Range data, std::uint32_t block, std::uint32_t members) {
  Position owner = 0;
  for (std::uint32_t bit = 1; bit < members; bit *= 2)
    if (block >= piece_of(data, owner, 2 * bit).end()) owner += bit;
  return owner;
}

// Returns this member's piece.
Partial halve(Builder& plan, const Team& team, Partial sum) {
  for (std::uint32_t distance = 1; distance < team.size; distance *= 2) {
    const Rank partner = team[team.me ^ distance];
    const std::uint32_t kept = team.me / distance % 2;
    plan.send(partner, sum.value.share(1 - kept, 2));
    sum = sum.share(kept, 2);
    plan.fold(partner, sum);
  }
  return sum;
}

void allgather_pieces(Builder& plan, const Team& team, Range data) {
  for (std::uint32_t distance = team.size / 2; distance > 0; distance /= 2) {
    const Position partner = team.me ^ distance;
    plan.send(team[partner], piece_of(data, team.me, 2 * distance));
    plan.receive(team[partner], piece_of(data, partner, 2 * distance));
  }
}

void gather_pieces(Builder& plan, const Team& team, Range data) {
  for (std::uint32_t distance = team.size / 2; distance > 0; distance /= 2) {
    const Position partner = team.me ^ distance;
    if ((team.me ^ team.root) & distance) {
      plan.send(team[partner], piece_of(data, team.me, 2 * distance));
      return;
    }
    plan.receive(team[partner], piece_of(data, partner, 2 * distance));
  }
}

void reduce(Builder& plan) {
  const Core core = power_of_two_core(plan.everyone());
  plan.cut_into(core.members.size);
  Partial sum = plan.partial();
  fan_in(plan, core.pair, sum);
  if (!core.members.includes_me()) return;
  plan.settle(halve(plan, core.members, sum));
  plan.end_round();
  gather_pieces(plan, core.members, sum.home);
}

// The pieces end in bit-reversed order, so one more round takes each block to its rank.
void reduce_scatter(Builder& plan) {
  const Core core = power_of_two_core(plan.everyone());
  const Range blocks = plan.input();
  Partial sum{blocks, plan.in_place() ? blocks : plan.scratch_like(blocks)};
  fan_in(plan, core.pair, sum);
  if (core.members.includes_me()) sum = halve(plan, core.members, sum);

  const Range piece =
      core.members.includes_me() ? piece_of(blocks, core.members.me, core.members.size) : Range{};
  for (Rank rank = piece.first; rank < piece.end(); ++rank)
    if (rank != plan.rank()) plan.send(rank, sum.value.block(rank - piece.first));
  const Rank owner = core.members[owner_of(blocks, plan.rank(), core.members.size)];
  if (owner == plan.rank())
    plan.copy(plan.output(), sum.value.block(owner - piece.first));
  else
    plan.receive(owner, plan.output());
}

Cost swaps_cost(const Level& level, Fixed bytes, bool folded) {
  Cost cost;
  for (std::uint32_t distance = 1; 2 * distance <= level.size; distance *= 2)
    cost += level.exchange({.bytes = bytes / distance / 2, .distance = distance, .folded = folded});
  return cost;
}

Cost halving_cost(const Level& level, Fixed bytes) {
  const Cost swaps = swaps_cost(level, bytes, true);
  if (std::has_single_bit(level.size)) return swaps;
  return swaps + level.fan_in({.bytes = bytes, .folded = true});
}

// A pair folds all of the bytes, and the first swap half of them.
Fixed halving_memory(const Level& level, Fixed bytes) {
  return std::has_single_bit(level.size) ? bytes : 2 * bytes;
}

}  // namespace

void rabenseifner_allreduce_on(Builder& plan, const Team& team, Partial sum) {
  const Core core = power_of_two_core(team);
  fan_in(plan, core.pair, sum);
  if (core.members.includes_me()) {
    plan.settle(halve(plan, core.members, sum));
    allgather_pieces(plan, core.members, sum.home);
  }
  fan_out(plan, core.pair, sum.home);
}

Cost rabenseifner_cost(const Level& level, Fixed bytes) {
  const Cost cost = halving_cost(level, bytes) + swaps_cost(level, bytes, false);
  return std::has_single_bit(level.size) ? cost : cost + level.fan_out({bytes});
}

extern const Recipe rabenseifner_allreduce{
    [](Builder& plan) {
      plan.cut_into(std::bit_floor(plan.size()));
      rabenseifner_allreduce_on(plan, plan.everyone(), plan.partial());
    },
    [](const Scene& scene) {
      const Level& all = scene.everyone;
      const std::uint32_t blocks = std::bit_floor(all.size);
      const std::uint64_t segment = scene.segment_among(blocks);
      return Forecast{.cost = rabenseifner_cost(all, scene.bytes),
                      .segment = segment,
                      .memory = halving_memory(all, blocks * scene.block(blocks, segment))};
    }};

extern const Recipe rabenseifner_reduce{
    reduce, [](const Scene& scene) {
      const Level& all = scene.everyone;
      const std::uint32_t blocks = std::bit_floor(all.size);
      const std::uint64_t segment = scene.segment_among(blocks);
      const Fixed pass = blocks * scene.block(blocks, segment);
      return Forecast{.cost = halving_cost(all, scene.bytes) +
                              subtree_blocks_cost(all, 2, scene.part(all.size)),
                      .segment = segment,
                      .memory = pass + halving_memory(all, pass)};
    }};

extern const Recipe halving_reduce_scatter{
    reduce_scatter, [](const Scene& scene) {
      const Level& all = scene.everyone;
      const Fixed vector = scene.whole_blocks(all.size);
      const Cost delivery = all.size > 2 ? all.shuffle({scene.bytes}) : all.copy(scene.bytes);
      return Forecast{
          .cost = halving_cost(all, all.size * scene.bytes) + delivery + scene.scratch(all.size),
          .memory = vector + halving_memory(all, vector)};
    }};

}  // namespace ucg
