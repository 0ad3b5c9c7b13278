// Two pipelined binary trees below the root, with half of the blocks each. One is the other
// mirrored, so no rank has children in both, and every link carries the data once each way.
#include <bit>

#include "algorithms/families/timetable.hpp"

namespace ucg {
namespace {

Timetable double_tree(const Builder& builder) {
  const Subgroup all = builder.everyone();
  Timetable moves;
  for (const bool mirrored : {false, true}) {
    // Place 0 is the root, and its one child heads a binary heap.
    const auto turned = [&](Position at) { return mirrored ? (all.size - at) % all.size : at; };
    const auto rank_at = [&](Position place) { return all[(all.root + turned(place)) % all.size]; };
    const Position me = turned(all.behind(all.root));
    const std::uint32_t depth = std::bit_width(me);
    for (std::uint32_t block = mirrored ? 1 : 0; block < builder.parameters().blocks; block += 2) {
      if (me > 0) moves.push_back({(block / 2) + depth - 1, true, rank_at(me / 2), block});
      for (const Position child : {2 * me, (2 * me) + 1})
        if (child > 0 && child < all.size)
          moves.push_back({(block / 2) + depth, false, rank_at(child), block});
    }
  }
  return moves;
}

Cost cost_of(const Level& level, const PipelineShape& shape, bool folded) {
  if (level.size == 1) return {};
  const std::uint32_t peers = std::min(level.size - 1, 2U);
  const Cost round = level.shuffle({.bytes = 2 * shape.block_bytes / peers,
                                    .peers = peers,
                                    .folded = folded,
                                    .pipelined = true});
  const std::uint32_t depth = std::bit_width(level.size - 1);
  return shape.passes * (shape.blocks / 2 * round + (depth - 1) * round.idle());
}

template <bool reduces, bool spreads>
constexpr Recipe recipe{[](Builder& builder) {
                          builder.cut_into(builder.parameters().blocks);
                          if (reduces) reduce_by(builder, double_tree(builder), builder.partial());
                          if (spreads) bcast_by(builder, double_tree(builder), builder.output());
                        },
                        [](const CostModel& model) {
                          return best_blocks(model, reduces, [&model](const PipelineShape& shape) {
                            return (reduces ? cost_of(model.everyone, shape, true) : Cost{}) +
                                   (spreads ? cost_of(model.everyone, shape, false) : Cost{});
                          });
                        }};

}  // namespace

extern const Recipe double_tree_bcast = recipe<false, true>;
extern const Recipe double_tree_reduce = recipe<true, false>;
extern const Recipe double_tree_allreduce = recipe<true, true>;

}  // namespace ucg
