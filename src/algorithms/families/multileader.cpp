// Allreduce with several leaders a node, for vectors that one core cannot reduce or send fast
// enough. Each slice is reduced in the node, allreduced along its own lane across the nodes, and
// shared out in the node. A node with fewer ranks than slices gives a rank several.
#include <bit>
#include <vector>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// The member of each node whose share holds the slice.
Subgroup lane_of(const Builder& builder, std::uint32_t slice, std::uint32_t slices) {
  const Partition& nodes = builder.layout().nodes();
  return {nodes.units(), nodes.unit_of(builder.rank()), 0, [&nodes, slice, slices](Position node) {
            const std::span<const Rank> members = nodes.members(node);
            return members[((slice + 1) * members.size() - 1) / slices];
          }};
}

using LaneAllreduce = void(Builder& builder, const Subgroup& lane, Partial sum);

// The three phases, for some of the vector.
class Chunk {
 public:
  Chunk(Builder& builder, Partial data, std::uint32_t slice_blocks)
      : builder_(builder),
        node_(builder.node()),
        data_(data),
        mine_(data.share(node_.me, node_.size, slice_blocks)),
        slice_blocks_(slice_blocks) {}

  void reduce_in_node() {
    direct_reduce_scatter(builder_, node_, data_.value, mine_, slice_blocks_);
  }

  void allreduce_across(LaneAllreduce& across) {
    const std::uint32_t first = (mine_.home.first - data_.home.first) / slice_blocks_;
    const std::uint32_t count = mine_.home.count / slice_blocks_;
    for (std::uint32_t index = 0; index < count; ++index) {
      if (index > 0) builder_.end_round();
      across(builder_, lane_of(builder_, first + index, builder_.parameters().leaders),
             mine_.share(index, count));
    }
  }

  void share_out() { direct_allgather(builder_, node_, mine_.home, data_.home, slice_blocks_); }

 private:
  Builder& builder_;
  Subgroup node_;
  Partial data_, mine_;
  std::uint32_t slice_blocks_;
};

void allreduce(Builder& builder, std::uint32_t slice_blocks, LaneAllreduce& across) {
  builder.cut_into(builder.parameters().leaders * slice_blocks);
  Chunk all(builder, builder.partial(), slice_blocks);
  all.reduce_in_node();
  builder.end_round();
  all.allreduce_across(across);
  builder.end_round();
  all.share_out();
}

constexpr std::uint32_t chunk_count = 4;

// While one chunk crosses the network, the next is reduced in the node and the last shared out.
// They go beside Rabenseifner's first and last rounds, which carry half of its bytes.
void pipelined_allreduce(Builder& builder) {
  const std::uint32_t slice_blocks = std::bit_floor(builder.layout().nodes().units());
  builder.cut_into(chunk_count * builder.parameters().leaders * slice_blocks);
  std::vector<Chunk> chunks;
  chunks.reserve(chunk_count);
  for (std::uint32_t index = 0; index < chunk_count; ++index)
    chunks.emplace_back(builder, builder.partial().share(index, chunk_count), slice_blocks);

  chunks.front().reduce_in_node();
  for (std::uint32_t index = 0; index < chunk_count; ++index) {
    builder.end_round();
    if (index + 1 < chunk_count) chunks[index + 1].reduce_in_node();
    builder.overlap_with_next();
    chunks[index].allreduce_across(rabenseifner_allreduce_on);
    builder.overlap_with_next();
    if (index > 0) chunks[index - 1].share_out();
  }
  builder.end_round();
  chunks.back().share_out();
}

Cost node_cost(const Level& node, std::uint32_t leaders, Fixed slice) {
  // Only the leaders' messages have data; spread it over all to keep the node's total.
  const Fixed mean = slice * leaders / node.size;
  Cost cost = node.exchange({.bytes = mean, .peers = node.size - 1, .folded = true}) +
              node.exchange({.bytes = mean, .peers = node.size - 1, .same = true});
  cost.path = std::max(cost.path, fan_in_cost(node, node.size, slice).path +
                                      fan_out_cost(node, node.size, slice).path);
  return cost;
}

// What a lane does with one slice.
struct LaneWork {
  Cost (&cost)(const Level& lane, Fixed slice);
  std::uint32_t blocks, blocks_in_a_fold, scratch_blocks;
  std::uint64_t segment;
};

// The leaders of the smallest node have the most slices.
Fixed memory(const CostModel& model, const LaneWork& across, std::uint32_t leaders,
             std::uint32_t chunks) {
  const Fixed slices = (leaders - 1) / model.smallest_node_size + 1;
  const Fixed folded = model.folds_from_slots ? across.blocks_in_a_fold : slices * across.blocks;
  return (slices * across.scratch_blocks + 2 * folded) *
         model.block(chunks * leaders * across.blocks, across.segment);
}

Forecast forecast(const CostModel& model, const LaneWork& across, std::uint32_t chunks = 1) {
  const auto leaders_for = [&](std::uint32_t radix) { return std::min(radix, model.node.size); };
  const Tuned best = model.best_radix(model.node, [&](std::uint32_t radix) {
    const std::uint32_t leaders = leaders_for(radix);
    const std::uint32_t turns = (leaders - 1) / model.last_node_size + 1;
    const Fixed slice = model.part(Fixed(leaders) * chunks);
    const Cost inside = node_cost(model.node, leaders, slice);
    const Cost outside = turns * across.cost(model.lanes(leaders), slice);
    Cost cost = chunks * (inside + outside);
    // Only the adapter's time can be hidden, not the CPU's.
    const Fixed in_background = outside.path - outside.work * model.node.size / leaders;
    cost.path = cost.path - (chunks - 1) * std::min(inside.path, in_background / 2);
    return cost;
  });
  const std::uint32_t leaders = leaders_for(best.radix);
  return {.cost = best.cost,
          .segment = across.segment,
          .leaders = leaders,
          .memory = memory(model, across, leaders, chunks)};
}

void doubling(Builder& builder, const Subgroup& lane, Partial sum) {
  multiplying_allreduce_on(builder, lane, 2, sum);
}

Cost doubling_cost(const Level& lane, Fixed slice) { return multiplying_cost(lane, 2, slice); }

Cost ring_cost(const Level& lane, Fixed slice) {
  return ring_allreduce_cost(lane, slice / lane.size);
}

LaneWork rabenseifner_work(const CostModel& model) {
  const std::uint32_t nodes = model.node_leaders.size;
  return {rabenseifner_cost, std::bit_floor(nodes), std::bit_floor(nodes), 0,
          model.segment_among(nodes)};
}

}  // namespace

extern const Recipe multileader_doubling{[](Builder& builder) { allreduce(builder, 1, doubling); },
                                         [](const CostModel& model) {
                                           return forecast(model,
                                                           {doubling_cost, 1, 1, 1, model.segment});
                                         }};

extern const Recipe multileader_rabenseifner{
    [](Builder& builder) {
      allreduce(builder, std::bit_floor(builder.layout().nodes().units()),
                rabenseifner_allreduce_on);
    },
    [](const CostModel& model) { return forecast(model, rabenseifner_work(model)); }};

extern const Recipe multileader_pipeline{
    pipelined_allreduce,
    [](const CostModel& model) { return forecast(model, rabenseifner_work(model), chunk_count); }};

extern const Recipe multileader_ring{
    [](Builder& builder) {
      allreduce(builder, builder.layout().nodes().units(), ring_allreduce_on);
    },
    [](const CostModel& model) {
      return forecast(model, {ring_cost, model.node_leaders.size, 1, 0, model.segment});
    }};

}  // namespace ucg
