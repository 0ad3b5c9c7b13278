// Every block goes straight to its rank. In step s, each rank sends to the one s ahead of it.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// So many peers at once do not flood a receiver. In place, each may also need a bounce buffer.
constexpr std::uint32_t linear_batch = 64;
constexpr std::uint32_t linear_batch_in_place = 4;

// A neighbour's data waits in its sender's memory, so on one node nobody is flooded.
std::uint32_t batch_among(std::uint32_t ranks, std::uint32_t on_node) {
  return ranks == on_node ? ranks : linear_batch;
}

void alltoall(Builder& builder, std::uint32_t batch) {
  const Subgroup all = builder.everyone();
  // In place, a block can only replace the one that goes to its sender, so the ranks pair off.
  const auto partner = [&](std::uint32_t step) { return (step + all.size - all.me) % all.size; };
  const auto to = [&](std::uint32_t step) {
    return builder.in_place() ? partner(step) : all.ahead(step);
  };
  const auto from = [&](std::uint32_t step) {
    return builder.in_place() ? partner(step) : all.behind(step);
  };

  for (std::uint32_t first = 0; first < all.size; first += batch) {
    const std::uint32_t end = std::min(first + batch, all.size);
    for (std::uint32_t step = first; step < end; ++step)
      if (to(step) != all.me) builder.send(to(step), builder.input().block(to(step)));
    for (std::uint32_t step = first; step < end; ++step) {
      const Range target = builder.output().block(from(step));
      if (from(step) == all.me)
        builder.copy(target, builder.input().block(all.me));
      else
        builder.receive(from(step), target);
    }
  }
}

void reduce_scatter(Builder& builder) {
  const Subgroup all = builder.everyone();
  Partial sum{builder.input().block(all.me), builder.output()};
  for (std::uint32_t step = 1; step < all.size; ++step) {
    builder.send(all.ahead(step), builder.input().block(all.ahead(step)));
    builder.fold_before(all.behind(step), sum);
  }
  builder.settle(sum);
}

Cost batches_cost(const Level& level, Hop hop) {
  if (level.size == 1) return {};
  hop.peers = std::min(hop.peers, level.size - 1);
  return Fixed(level.size - 1) / hop.peers * level.shuffle(hop);
}

Forecast alltoall_forecast(const CostModel& model, std::uint32_t batch) {
  // Empty blocks cost nothing, but a batch that has few others is short of work.
  const Fixed with_data = std::max<Fixed>(batch * model.density, 1);
  const auto peers = static_cast<std::uint32_t>(with_data.rounded());
  const std::uint64_t segment = batch > 1 ? model.segment_to_all(model.long_segment())
                                          : model.segment_between_nodes(model.long_segment());
  const bool has_short_passes = segment < std::min<Fixed>(model.bytes, model.segment);
  const Hop hop{.bytes = model.bytes, .peers = peers, .pipelined = has_short_passes};
  return {model.density * batches_cost(model.everyone, hop) + model.everyone.copy(model.bytes),
          segment};
}

}  // namespace

extern const Recipe linear_alltoall{
    [](Builder& builder) {
      alltoall(builder, builder.in_place() ? linear_batch_in_place
                                           : batch_among(builder.size(), builder.node().size));
    },
    [](const CostModel& model) {
      return alltoall_forecast(model, batch_among(model.everyone.size, model.node.size));
    }};

// All at once, which suits ranks that have data for few others.
extern const Recipe sparse_alltoall{
    [](Builder& builder) {
      alltoall(builder, builder.in_place() ? linear_batch_in_place : builder.size());
    },
    [](const CostModel& model) {
      const bool is_sparse = model.everyone.size * model.density <= linear_batch;
      return alltoall_forecast(model, is_sparse ? model.everyone.size : linear_batch);
    }};

extern const Recipe pairwise_alltoall{
    [](Builder& builder) { alltoall(builder, 1); },
    [](const CostModel& model) { return alltoall_forecast(model, 1); }};

extern const Recipe pairwise_reduce_scatter{
    reduce_scatter, [](const CostModel& model) {
      return Forecast{batches_cost(model.everyone, {.bytes = model.bytes, .folded = true}),
                      model.segment};
    }};

}  // namespace ucg
