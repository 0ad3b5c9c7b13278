// Every block goes straight to its rank. In step s, each rank sends to the one s ahead of it.
#include "algorithms/families/phases.hpp"

namespace ucg {
namespace {

// So many peers at once do not flood a receiver. In place, each may also need a bounce buffer.
constexpr std::uint32_t linear_batch = 64;
constexpr std::uint32_t linear_batch_in_place = 4;

void alltoall(Builder& plan, std::uint32_t batch) {
  const Team all = plan.everyone();
  // In place, a block can only replace the one that goes to its sender, so the ranks pair off.
  const auto partner = [&](std::uint32_t step) { return (step + all.size - all.me) % all.size; };
  const auto to = [&](std::uint32_t step) {
    return plan.in_place() ? partner(step) : all.ahead(step);
  };
  const auto from = [&](std::uint32_t step) {
    return plan.in_place() ? partner(step) : all.behind(step);
  };

  for (std::uint32_t first = 0; first < all.size; first += batch) {
    const std::uint32_t end = std::min(first + batch, all.size);
    for (std::uint32_t step = first; step < end; ++step)
      if (to(step) != all.me) plan.send(to(step), plan.input().block(to(step)));
    for (std::uint32_t step = first; step < end; ++step) {
      const Range target = plan.output().block(from(step));
      if (from(step) == all.me)
        plan.copy(target, plan.input().block(all.me));
      else
        plan.receive(from(step), target);
    }
  }
}

void reduce_scatter(Builder& plan) {
  const Team all = plan.everyone();
  Partial sum{plan.input().block(all.me), plan.output()};
  for (std::uint32_t step = 1; step < all.size; ++step) {
    plan.send(all.ahead(step), plan.input().block(all.ahead(step)));
    plan.fold_before(all.behind(step), sum);
  }
  plan.settle(sum);
}

Cost batches_cost(const Level& level, Hop hop) {
  if (level.size == 1) return {};
  hop.peers = std::min(hop.peers, level.size - 1);
  return Fixed(level.size - 1) / hop.peers * level.shuffle(hop);
}

Forecast alltoall_forecast(const Scene& scene, std::uint32_t batch) {
  return {batches_cost(scene.everyone, {scene.bytes, batch}) + scene.everyone.copy(scene.bytes),
          scene.long_segment()};
}

}  // namespace

extern const Recipe linear_alltoall{
    [](Builder& plan) { alltoall(plan, plan.in_place() ? linear_batch_in_place : linear_batch); },
    [](const Scene& scene) { return alltoall_forecast(scene, linear_batch); }};

extern const Recipe pairwise_alltoall{
    [](Builder& plan) { alltoall(plan, 1); },
    [](const Scene& scene) { return alltoall_forecast(scene, 1); }};

extern const Recipe pairwise_reduce_scatter{
    reduce_scatter, [](const Scene& scene) {
      return Forecast{batches_cost(scene.everyone, {.bytes = scene.bytes, .folded = true}),
                      scene.segment};
    }};

}  // namespace ucg
