// Träff's round-optimal Bcast and Reduce: m blocks reach p ranks in m - 1 + lg p rounds.
//
// A phase has lg p rounds, and in round k every rank sends to the one skip[k] ahead. The root sends
// block k then. Each rank gets one block of the phase, its base block, along a binomial tree, and
// the others in the next phase. Ranks are counted from the root.
#include <bit>
#include <numeric>
#include <vector>

#include "algorithms/families/timetable.hpp"

namespace ucg {
namespace {

using BlockSet = std::uint64_t;  // a bit for each block of a phase

class Circulant {
 public:
  explicit Circulant(std::uint32_t size) : size_(size), skips_{size} {
    while (skips_.front() > 1) skips_.insert(skips_.begin(), (skips_.front() + 1) / 2);
  }

  int rounds() const { return static_cast<int>(skips_.size()) - 1; }
  std::uint32_t skip(int round) const { return skips_[round]; }

  // By round. A block of the phase before is counted back from this phase's first.
  std::vector<int> blocks_received(std::int64_t rank) const {
    const BlockSet base = base_blocks(rank, rank);
    BlockSet missing = ((BlockSet{1} << rounds()) - 1) & ~base;
    std::vector<int> blocks;
    std::int64_t reach = 0;
    for (int round = 0; round < rounds(); ++round) {
      reach += skips_[round];
      if (skips_[round] <= rank && rank < skips_[round + 1]) {
        blocks.push_back(highest(base));
        continue;
      }
      // The sender has the base blocks of the ranks just behind it.
      BlockSet offered = missing & base_blocks(rank - skips_[round + 1] + 1, rank - skips_[round]);
      if (offered == 0) offered = missing & base_blocks(rank - reach, rank - skips_[round + 1]);
      const BlockSet block = std::bit_floor(round + 1 == rounds() ? missing : offered);
      missing &= ~block;
      blocks.push_back(highest(block) - rounds());
    }
    return blocks;
  }

 private:
  static int highest(BlockSet blocks) { return static_cast<int>(std::bit_width(blocks)) - 1; }

  // Of the ranks from first to last, round the ring. The root has none.
  BlockSet base_blocks(std::int64_t first, std::int64_t last) const {
    const int top = rounds() - 1;
    return base_blocks(first, last, top) |
           base_blocks(first + size_, std::min(last + size_, size_ - 1), top);
  }

  // The ranks past skip[k] repeat those before it, whose base blocks are all below k.
  BlockSet base_blocks(std::int64_t first, std::int64_t last, int round) const {
    if (round < 0 || last < std::max<std::int64_t>(first, 1)) return 0;
    const std::int64_t skip = skips_[round];
    if (first <= 1 && last >= skip) return (BlockSet{2} << round) - 1;
    return base_blocks(first, std::min(last, skip - 1), round - 1) |
           (first <= skip && skip <= last ? BlockSet{1} << round : 0) |
           base_blocks(first - skip, last - skip, round - 1);
  }

  std::int64_t size_;
  std::vector<std::uint32_t> skips_;
};

// That of the member at `me`. Rounds count from 1.
Timetable circulant(const Subgroup& members, Position me, std::uint32_t blocks) {
  if (members.size == 1) return {};
  const Circulant graph(members.size);
  const int phase = graph.rounds();
  const int last = static_cast<int>(blocks) - 1;
  // The first phase is cut short, so that the last block starts one.
  const int skipped = (phase - (last % phase)) % phase;
  const Position own = (me + members.size - members.root) % members.size;

  Timetable moves;
  const auto add = [&](int step, bool receives, Position peer) {
    const Position receiver = receives ? own : peer;
    if (receiver == 0) return;
    const int first = graph.blocks_received(receiver)[step];
    for (int round = step; round < skipped + last + phase; round += phase)
      if (const int block = first + round - step - skipped; round >= skipped && block >= 0)
        moves.push_back({static_cast<std::uint32_t>(round - skipped + 1), receives,
                         members[(peer + members.root) % members.size],
                         static_cast<std::uint32_t>(std::min(block, last))});
  };
  for (int step = 0; step < phase; ++step) {
    add(step, false, (own + graph.skip(step)) % members.size);
    add(step, true, (own + members.size - graph.skip(step)) % members.size);
  }
  return moves;
}

Timetable among_ranks(const Builder& builder) {
  return circulant(builder.everyone(), builder.rank(), builder.parameters().blocks);
}

// A node's ranks pass the blocks down a tree, in the order in which their leader gets them.
template <bool folds>
Timetable among_nodes(const Builder& builder) {
  const Subgroup leaders = builder.node_leaders();
  const Position node = builder.layout().nodes().unit_of(builder.rank());
  const std::uint32_t blocks = builder.parameters().blocks;
  Timetable moves = circulant(leaders, node, blocks);
  std::vector<std::uint32_t> arrivals(blocks);
  std::iota(arrivals.begin(), arrivals.end(), 0);
  for (const Move& move : moves)
    if (move.receives) arrivals[move.block] = move.round;

  const Tree tree = folds ? complete_tree(builder.node(), 2) : flat_tree(builder.node());
  if (tree.parent) moves.clear();
  for (std::uint32_t block = 0; block < blocks; ++block) {
    if (tree.parent) moves.push_back({arrivals[block], true, *tree.parent, block});
    for (const Child& child : tree.children)
      moves.push_back({arrivals[block] + 1, false, child.rank, block});
  }
  return moves;
}

Cost cost_of(const Level& level, const PipelineShape& shape, bool folded) {
  if (level.size == 1) return {};
  Cost round = level.shuffle({.bytes = shape.block_bytes, .folded = folded, .pipelined = true});
  if (!level.is_small_group) round.work = round.work * (level.size - 1) / level.size;
  const std::uint32_t phase = std::bit_width(level.size - 1);
  return shape.passes * (shape.blocks * round + (phase - 1) * round.idle());
}

template <bool folds>
Forecast ranks_forecast(const CostModel& model) {
  return best_blocks(model, folds, [&model](const PipelineShape& shape) {
    return cost_of(model.everyone, shape, folds);
  });
}

Cost inside_cost(const Level& node, const PipelineShape& shape, bool folds) {
  const Fixed blocks = shape.passes * shape.blocks;
  if (!folds) return blocks * fan_out_cost(node, node.size, shape.block_bytes);
  if (node.size == 1) return {};
  const Cost round = node.shuffle(
      {.bytes = shape.block_bytes, .peers = std::min(node.size - 1, 2U), .folded = true});
  return blocks * round + shape.passes * (std::bit_width(node.size) - 2) * round.idle();
}

template <bool folds>
Forecast nodes_forecast(const CostModel& model) {
  return best_blocks(model, folds, [&model](const PipelineShape& shape) {
    return cost_of(model.node_leaders, shape, folds) + inside_cost(model.node, shape, folds);
  });
}

template <Timetable (&timetable)(const Builder&)>
void bcast(Builder& builder) {
  builder.cut_into(builder.parameters().blocks);
  bcast_by(builder, timetable(builder), builder.output());
}

template <Timetable (&timetable)(const Builder&)>
void reduce(Builder& builder) {
  builder.cut_into(builder.parameters().blocks);
  reduce_by(builder, timetable(builder), builder.partial());
}

}  // namespace

extern const Recipe circulant_bcast{bcast<among_ranks>, ranks_forecast<false>};
extern const Recipe circulant_reduce{reduce<among_ranks>, ranks_forecast<true>};
extern const Recipe node_circulant_bcast{bcast<among_nodes<false>>, nodes_forecast<false>};
extern const Recipe node_circulant_reduce{reduce<among_nodes<true>>, nodes_forecast<true>};

}  // namespace ucg
