// Allreduce with several leaders a node, for vectors that one core cannot reduce or send fast
// enough. Each slice is reduced in the node, allreduced along its own lane across the nodes, and
// shared out in the node. A node with fewer ranks than slices gives a rank several.
#include <bit>
#include <vector>

#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// The member of each node whose share holds the slice.
Team lane_of(const Builder& plan, std::uint32_t slice, std::uint32_t slices) {
  const Partition& nodes = plan.layout().nodes();
  return {nodes.units(), nodes.unit_of(plan.rank()), 0, [&nodes, slice, slices](Position node) {
            const std::span<const Rank> members = nodes.members(node);
            return members[((slice + 1) * members.size() - 1) / slices];
          }};
}

using LaneAllreduce = void(Builder& plan, const Team& lane, Partial sum);

// The three phases, for some of the vector.
class Chunk {
 public:
  Chunk(Builder& plan, Partial data, std::uint32_t slice_blocks)
      : plan_(plan),
        node_(plan.node()),
        data_(data),
        mine_(data.share(node_.me, node_.size, slice_blocks)),
        slice_blocks_(slice_blocks) {}

  void reduce_in_node() { direct_reduce_scatter(plan_, node_, data_.value, mine_, slice_blocks_); }

  void allreduce_across(LaneAllreduce& across) {
    const std::uint32_t first = (mine_.home.first - data_.home.first) / slice_blocks_;
    const std::uint32_t count = mine_.home.count / slice_blocks_;
    for (std::uint32_t index = 0; index < count; ++index) {
      if (index > 0) plan_.end_round();
      across(plan_, lane_of(plan_, first + index, plan_.parameters().leaders),
             mine_.share(index, count));
    }
  }

  void share_out() { direct_allgather(plan_, node_, mine_.home, data_.home, slice_blocks_); }

 private:
  Builder& plan_;
  Team node_;
  Partial data_, mine_;
  std::uint32_t slice_blocks_;
};

void allreduce(Builder& plan, std::uint32_t slice_blocks, LaneAllreduce& across) {
  plan.cut_into(plan.parameters().leaders * slice_blocks);
  Chunk all(plan, plan.partial(), slice_blocks);
  all.reduce_in_node();
  plan.end_round();
  all.allreduce_across(across);
  plan.end_round();
  all.share_out();
}

constexpr std::uint32_t chunk_count = 4;

// While one chunk crosses the network, the next is reduced in the node and the last shared out.
// They go beside Rabenseifner's first and last rounds, which carry half of its bytes.
void pipelined_allreduce(Builder& plan) {
  const std::uint32_t slice_blocks = std::bit_floor(plan.layout().nodes().units());
  plan.cut_into(chunk_count * plan.parameters().leaders * slice_blocks);
  std::vector<Chunk> chunks;
  chunks.reserve(chunk_count);
  for (std::uint32_t index = 0; index < chunk_count; ++index)
    chunks.emplace_back(plan, plan.partial().share(index, chunk_count), slice_blocks);

  chunks.front().reduce_in_node();
  for (std::uint32_t index = 0; index < chunk_count; ++index) {
    plan.end_round();
    if (index + 1 < chunk_count) chunks[index + 1].reduce_in_node();
    plan.overlap_with_next();
    chunks[index].allreduce_across(rabenseifner_allreduce_on);
    plan.overlap_with_next();
    if (index > 0) chunks[index - 1].share_out();
  }
  plan.end_round();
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
Fixed memory(const Scene& scene, const LaneWork& across, std::uint32_t leaders,
             std::uint32_t chunks) {
  const Fixed slices = (leaders - 1) / scene.smallest_node_size + 1;
  const Fixed folded = scene.folds_from_slots ? across.blocks_in_a_fold : slices * across.blocks;
  return (slices * across.scratch_blocks + 2 * folded) *
         scene.block(chunks * leaders * across.blocks, across.segment);
}

Forecast forecast(const Scene& scene, const LaneWork& across, std::uint32_t chunks = 1) {
  const auto leaders_for = [&](std::uint32_t radix) { return std::min(radix, scene.node.size); };
  const Tuned best = scene.best_radix(scene.node, [&](std::uint32_t radix) {
    const std::uint32_t leaders = leaders_for(radix);
    const std::uint32_t turns = (leaders - 1) / scene.last_node_size + 1;
    const Fixed slice = scene.part(leaders * chunks);
    const Cost inside = node_cost(scene.node, leaders, slice);
    const Cost outside = turns * across.cost(scene.lanes(leaders), slice);
    Cost cost = chunks * (inside + outside);
    // Only the adapter's time can be hidden, not the CPU's.
    const Fixed in_background = outside.path - outside.work * scene.node.size / leaders;
    cost.path = cost.path - (chunks - 1) * std::min(inside.path, in_background / 2);
    return cost;
  });
  const std::uint32_t leaders = leaders_for(best.radix);
  return {.cost = best.cost,
          .segment = across.segment,
          .leaders = leaders,
          .memory = memory(scene, across, leaders, chunks)};
}

void doubling(Builder& plan, const Team& lane, Partial sum) {
  multiplying_allreduce_on(plan, lane, 2, sum);
}

Cost doubling_cost(const Level& lane, Fixed slice) { return multiplying_cost(lane, 2, slice); }

Cost ring_cost(const Level& lane, Fixed slice) {
  return ring_allreduce_cost(lane, slice / lane.size);
}

LaneWork rabenseifner_work(const Scene& scene) {
  const std::uint32_t nodes = scene.node_leaders.size;
  return {rabenseifner_cost, std::bit_floor(nodes), std::bit_floor(nodes), 0,
          scene.segment_among(nodes)};
}

}  // namespace

extern const Recipe multileader_doubling{
    [](Builder& plan) { allreduce(plan, 1, doubling); },
    [](const Scene& scene) { return forecast(scene, {doubling_cost, 1, 1, 1, scene.segment}); }};

extern const Recipe multileader_rabenseifner{
    [](Builder& plan) {
      allreduce(plan, std::bit_floor(plan.layout().nodes().units()), rabenseifner_allreduce_on);
    },
    [](const Scene& scene) { return forecast(scene, rabenseifner_work(scene)); }};

extern const Recipe multileader_pipeline{
    pipelined_allreduce,
    [](const Scene& scene) { return forecast(scene, rabenseifner_work(scene), chunk_count); }};

extern const Recipe multileader_ring{
    [](Builder& plan) { allreduce(plan, plan.layout().nodes().units(), ring_allreduce_on); },
    [](const Scene& scene) {
      return forecast(scene, {ring_cost, scene.node_leaders.size, 1, 0, scene.segment});
    }};

}  // namespace ucg
