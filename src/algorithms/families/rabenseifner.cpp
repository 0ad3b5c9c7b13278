// Rabenseifner's reductions: partners swap halves of what they hold, so that each member ends up
// reducing one piece. The distance doubles as in recursive doubling, which gives the same
// expression and keeps the longest messages inside a node.
#include <bit>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

Core power_of_two_core(const Subgroup& subgroup) {
  return core_of(subgroup, std::bit_floor(subgroup.size));
}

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
Partial halve(Builder& builder, const Subgroup& subgroup, Partial sum) {
  for (std::uint32_t distance = 1; distance < subgroup.size; distance *= 2) {
    const Rank partner = subgroup[subgroup.me ^ distance];
    const std::uint32_t kept = subgroup.me / distance % 2;
    builder.send(partner, sum.value.share(1 - kept, 2));
    sum = sum.share(kept, 2);
    builder.fold(partner, sum);
  }
  return sum;
}

void allgather_pieces(Builder& builder, const Subgroup& subgroup, Range data) {
  for (std::uint32_t distance = subgroup.size / 2; distance > 0; distance /= 2) {
    const Position partner = subgroup.me ^ distance;
    builder.send(subgroup[partner], piece_of(data, subgroup.me, 2 * distance));
    builder.receive(subgroup[partner], piece_of(data, partner, 2 * distance));
  }
}

void gather_pieces(Builder& builder, const Subgroup& subgroup, Range data) {
  for (std::uint32_t distance = subgroup.size / 2; distance > 0; distance /= 2) {
    const Position partner = subgroup.me ^ distance;
    if ((subgroup.me ^ subgroup.root) & distance) {
      builder.send(subgroup[partner], piece_of(data, subgroup.me, 2 * distance));
      return;
    }
    builder.receive(subgroup[partner], piece_of(data, partner, 2 * distance));
  }
}

void reduce(Builder& builder) {
  const Core core = power_of_two_core(builder.everyone());
  builder.cut_into(core.members.size);
  Partial sum = builder.partial();
  fan_in(builder, core.pair, sum);
  if (!core.members.includes_me()) return;
  builder.settle(halve(builder, core.members, sum));
  builder.end_round();
  gather_pieces(builder, core.members, sum.home);
}

// The pieces end in bit-reversed order, so one more round takes each block to its rank.
void reduce_scatter(Builder& builder) {
  const Core core = power_of_two_core(builder.everyone());
  const Range blocks = builder.input();
  Partial sum{blocks, builder.in_place() ? blocks : builder.scratch_like(blocks)};
  fan_in(builder, core.pair, sum);
  if (core.members.includes_me()) sum = halve(builder, core.members, sum);

  const Range piece =
      core.members.includes_me() ? piece_of(blocks, core.members.me, core.members.size) : Range{};
  for (Rank rank = piece.first; rank < piece.end(); ++rank)
    if (rank != builder.rank()) builder.send(rank, sum.value.block(rank - piece.first));
  const Rank owner = core.members[owner_of(blocks, builder.rank(), core.members.size)];
  if (owner == builder.rank())
    builder.copy(builder.output(), sum.value.block(owner - piece.first));
  else
    builder.receive(owner, builder.output());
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

void rabenseifner_allreduce_on(Builder& builder, const Subgroup& subgroup, Partial sum) {
  const Core core = power_of_two_core(subgroup);
  fan_in(builder, core.pair, sum);
  if (core.members.includes_me()) {
    builder.settle(halve(builder, core.members, sum));
    allgather_pieces(builder, core.members, sum.home);
  }
  fan_out(builder, core.pair, sum.home);
}

Cost rabenseifner_cost(const Level& level, Fixed bytes) {
  const Cost cost = halving_cost(level, bytes) + swaps_cost(level, bytes, false);
  return std::has_single_bit(level.size) ? cost : cost + level.fan_out({bytes});
}

extern const Recipe rabenseifner_allreduce{
    [](Builder& builder) {
      builder.cut_into(std::bit_floor(builder.size()));
      rabenseifner_allreduce_on(builder, builder.everyone(), builder.partial());
    },
    [](const CostModel& model) {
      const Level& all = model.everyone;
      const std::uint32_t blocks = std::bit_floor(all.size);
      const std::uint64_t segment = model.segment_among(blocks);
      return Forecast{.cost = rabenseifner_cost(all, model.bytes),
                      .segment = segment,
                      .memory = halving_memory(all, blocks * model.block(blocks, segment))};
    }};

extern const Recipe rabenseifner_reduce{
    reduce, [](const CostModel& model) {
      const Level& all = model.everyone;
      const std::uint32_t blocks = std::bit_floor(all.size);
      const std::uint64_t segment = model.segment_among(blocks);
      const Fixed pass = blocks * model.block(blocks, segment);
      return Forecast{.cost = halving_cost(all, model.bytes) +
                              subtree_blocks_cost(all, 2, model.part(all.size)),
                      .segment = segment,
                      .memory = pass + halving_memory(all, pass)};
    }};

extern const Recipe halving_reduce_scatter{
    reduce_scatter, [](const CostModel& model) {
      const Level& all = model.everyone;
      const Fixed vector = model.whole_blocks(all.size);
      const Cost delivery = all.size > 2 ? all.shuffle({model.bytes}) : all.copy(model.bytes);
      return Forecast{
          .cost = halving_cost(all, all.size * model.bytes) + delivery + model.scratch(all.size),
          .memory = vector + halving_memory(all, vector)};
    }};

}  // namespace ucg
