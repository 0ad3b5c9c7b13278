// Bruck's algorithms, for any radix: in each round, every member sends to those that lie a
// multiple of one digit's weight away. Without data, that is the dissemination barrier.
#include <vector>

#include "algorithms/families/phases.hpp"

namespace ucg {

void unrotate(Builder& plan, Range all, std::uint32_t first, Range rotated) {
  const std::uint32_t before_wrap = all.count - first;
  plan.copy(all.slice(first, before_wrap), rotated.slice(0, before_wrap));
  plan.copy(all.slice(0, first), rotated.slice(before_wrap, first));
}

namespace {

// Gives the blocks of `count` members, starting with the one at `distance` ahead of this one.
using BlocksAhead = std::function<Range(std::uint32_t distance, std::uint32_t count)>;

void allgather(Builder& plan, const Team& team, const BlocksAhead& blocks) {
  for (const auto [stride, values] : Digits(team.size, plan.parameters().radix)) {
    const auto count = [&, most = stride](auto distance) {
      return std::min(most, team.size - distance);
    };
    for (std::uint32_t distance = stride; distance < values * stride; distance += stride)
      plan.send(team[team.behind(distance)], blocks(0, count(distance)));
    for (std::uint32_t distance = stride; distance < values * stride; distance += stride)
      plan.receive(team[team.ahead(distance)], blocks(distance, count(distance)));
  }
}

void flat_allgather(Builder& plan) {
  const Range rotated = plan.scratch(plan.size(), plan.rank());
  plan.copy(rotated.block(0), plan.input());
  allgather(plan, plan.everyone(),
            [&](auto distance, auto count) { return rotated.slice(distance, count); });
  unrotate(plan, plan.output(), plan.rank(), rotated);
}

// Only leaders use the network, with the blocks of whole nodes.
void node_allgather(Builder& plan) {
  const Team node = plan.node();
  const Team leaders = plan.node_leaders();
  const Range rotated = plan.scratch(plan.size(), node[0]);
  const Tree tree = flat_tree(node);
  if (leaders.includes_me()) {
    plan.copy(rotated.block(0), plan.input());
    gather_up(plan, tree, rotated.slice(0, node.size));
    const auto offset = [&](std::uint32_t distance) {
      if (distance == leaders.size) return plan.size();
      return (leaders[leaders.ahead(distance)] + plan.size() - plan.rank()) % plan.size();
    };
    allgather(plan, leaders, [&](auto distance, auto count) {
      return rotated.slice(offset(distance), offset(distance + count) - offset(distance));
    });
  } else {
    gather_up(plan, tree, plan.input());
  }
  fan_out(plan, knomial_tree(node, plan.parameters().node_radix), rotated);
  unrotate(plan, plan.output(), node[0], rotated);
}

// The distances, below `size`, in which a digit has this value.
std::vector<std::uint32_t> distances_with(Digit digit, std::uint32_t value, std::uint32_t size) {
  std::vector<std::uint32_t> distances;
  for (std::uint32_t run = value * digit.stride; run < size; run += digit.values * digit.stride)
    for (std::uint32_t distance = run; distance < std::min(run + digit.stride, size); ++distance)
      distances.push_back(distance);
  return distances;
}

// The block that has `distance` ranks to go takes one hop for each digit of that distance.
void alltoall(Builder& plan) {
  const Team all = plan.everyone();
  std::vector<Range> place(all.size);
  for (std::uint32_t distance = 0; distance < all.size; ++distance)
    place[distance] = plan.input().block(all.ahead(distance));

  struct Parcel {
    std::uint32_t hop;
    Range outgoing, incoming;
  };
  const Range packing_room = plan.scratch(all.size);
  for (const Digit digit : Digits(all.size, plan.parameters().radix)) {
    std::vector<Parcel> parcels;
    std::uint32_t packed = 0;
    for (std::uint32_t value = 1; value < digit.values; ++value) {
      const std::vector<std::uint32_t> distances = distances_with(digit, value, all.size);
      const auto count = static_cast<std::uint32_t>(distances.size());
      const Parcel parcel{value * digit.stride, packing_room.slice(packed, count),
                          plan.scratch(count)};
      for (std::uint32_t index = 0; index < count; ++index) {
        plan.copy(parcel.outgoing.block(index), place[distances[index]]);
        place[distances[index]] = parcel.incoming.block(index);
      }
      parcels.push_back(parcel);
      packed += count;
    }
    for (const Parcel& parcel : parcels) plan.send(all.ahead(parcel.hop), parcel.outgoing);
    for (const Parcel& parcel : parcels) plan.receive(all.behind(parcel.hop), parcel.incoming);
    plan.end_round();
  }
  for (std::uint32_t distance = 0; distance < all.size; ++distance)
    plan.copy(plan.output().block(all.behind(distance)), place[distance]);
}

Tuned best_allgather(const Scene& scene, const Level& level, Fixed block) {
  return scene.best_radix(level, [&](std::uint32_t radix) {
    Cost cost;
    for (const auto [stride, values] : Digits(level.size, radix)) {
      const Fixed blocks = std::min(stride * values, level.size) - stride;
      cost += level.shift({.bytes = blocks * block / (values - 1),
                           .peers = values - 1,
                           .distance = stride,
                           .same = true});
    }
    return cost;
  });
}

Cost unrotate_cost(const Scene& scene) {
  const Level& all = scene.everyone;
  return all.copy((all.size + 1) * scene.bytes, 3) + scene.scratch(all.size);
}

}  // namespace

extern const Recipe dissemination_barrier{
    [](Builder& plan) {
      allgather(plan, plan.everyone(),
                [&](auto /*distance*/, auto /*count*/) { return plan.output(); });
    },
    [](const Scene& scene) {
      const Tuned best = best_allgather(scene, scene.everyone, 0);
      return Forecast{.cost = best.cost, .radix = best.radix};
    }};

extern const Recipe bruck_allgather{
    flat_allgather, [](const Scene& scene) {
      const Tuned best = best_allgather(scene, scene.everyone, scene.bytes);
      return Forecast{.cost = best.cost + unrotate_cost(scene),
                      .radix = best.radix,
                      .memory = scene.whole_blocks(scene.everyone.size)};
    }};

extern const Recipe node_aware_allgather{
    node_allgather, [](const Scene& scene) {
      const Level& node = scene.node;
      const Tuned across = best_allgather(scene, scene.node_leaders, node.size * scene.bytes);
      const Tuned out = scene.best_radix(node, [&](std::uint32_t radix) {
        return fan_out_cost(node, radix, scene.everyone.size * scene.bytes);
      });
      const Cost in = subtree_blocks_cost(node, node.size, scene.bytes);
      return Forecast{.cost = in + across.cost + out.cost + unrotate_cost(scene),
                      .radix = across.radix,
                      .node_radix = out.radix,
                      .memory = scene.whole_blocks(scene.everyone.size)};
    }};

extern const Recipe bruck_alltoall{
    alltoall, [](const Scene& scene) {
      const Level& all = scene.everyone;
      const Tuned best = scene.best_radix(all, [&](std::uint32_t radix) {
        Cost cost = all.copy(all.size * scene.bytes, all.size);
        for (const auto [stride, values] : Digits(all.size, radix)) {
          const Fixed parcel = Fixed(all.size) / values;
          cost += (values - 1) * all.copy(parcel * scene.bytes, parcel) + scene.scratch(all.size);
          cost +=
              all.shift({.bytes = parcel * scene.bytes, .peers = values - 1, .distance = stride});
        }
        return cost;
      });
      const Fixed copies = 1 + Digits(all.size, best.radix).count();
      return Forecast{
          .cost = best.cost, .radix = best.radix, .memory = scene.whole_blocks(copies * all.size)};
    }};

}  // namespace ucg
