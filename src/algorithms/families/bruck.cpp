// Bruck's algorithms, for any radix: in each round, every member sends to those that lie a
// multiple of one digit's weight away. Without data, that is the dissemination barrier.
#include <vector>

#include "algorithms/families/phases.hpp"

namespace ucg {

void unrotate(Builder& builder, Range all, std::uint32_t first, Range rotated) {
  const std::uint32_t before_wrap = all.count - first;
  builder.copy(all.slice(first, before_wrap), rotated.slice(0, before_wrap));
  builder.copy(all.slice(0, first), rotated.slice(before_wrap, first));
}

namespace {

// Gives the blocks of `count` members, starting with the one at `distance` ahead of this one.
using BlocksAhead = std::function<Range(std::uint32_t distance, std::uint32_t count)>;

void allgather(Builder& builder, const Subgroup& subgroup, const BlocksAhead& blocks) {
  for (const auto [stride, values] : Digits(subgroup.size, builder.parameters().radix)) {
    const auto count = [&, most = stride](auto distance) {
      return std::min(most, subgroup.size - distance);
    };
    for (std::uint32_t distance = stride; distance < values * stride; distance += stride)
      builder.send(subgroup[subgroup.behind(distance)], blocks(0, count(distance)));
    for (std::uint32_t distance = stride; distance < values * stride; distance += stride)
      builder.receive(subgroup[subgroup.ahead(distance)], blocks(distance, count(distance)));
  }
}

void flat_allgather(Builder& builder) {
  const Range rotated = builder.scratch(builder.size(), builder.rank());
  builder.copy(rotated.block(0), builder.input());
  allgather(builder, builder.everyone(),
            [&](auto distance, auto count) { return rotated.slice(distance, count); });
  unrotate(builder, builder.output(), builder.rank(), rotated);
}

// Only leaders use the network, with the blocks of whole nodes.
void node_allgather(Builder& builder) {
  const Subgroup node = builder.node();
  const Subgroup leaders = builder.node_leaders();
  const Range rotated = builder.scratch(builder.size(), node[0]);
  const Tree tree = flat_tree(node);
  if (leaders.includes_me()) {
    builder.copy(rotated.block(0), builder.input());
    gather_up(builder, tree, rotated.slice(0, node.size));
    const auto offset = [&](std::uint32_t distance) {
      if (distance == leaders.size) return builder.size();
      return (leaders[leaders.ahead(distance)] + builder.size() - builder.rank()) % builder.size();
    };
    allgather(builder, leaders, [&](auto distance, auto count) {
      return rotated.slice(offset(distance), offset(distance + count) - offset(distance));
    });
  } else {
    gather_up(builder, tree, builder.input());
  }
  fan_out(builder, knomial_tree(node, builder.parameters().node_radix), rotated);
  unrotate(builder, builder.output(), node[0], rotated);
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
void alltoall(Builder& builder) {
  const Subgroup all = builder.everyone();
  std::vector<Range> place(all.size);
  for (std::uint32_t distance = 0; distance < all.size; ++distance)
    place[distance] = builder.input().block(all.ahead(distance));

  struct Parcel {
    std::uint32_t hop;
    Range outgoing, incoming;
  };
  const Range packing_room = builder.scratch(all.size);
  for (const Digit digit : Digits(all.size, builder.parameters().radix)) {
    std::vector<Parcel> parcels;
    std::uint32_t packed = 0;
    for (std::uint32_t value = 1; value < digit.values; ++value) {
      const std::vector<std::uint32_t> distances = distances_with(digit, value, all.size);
      const auto count = static_cast<std::uint32_t>(distances.size());
      const Parcel parcel{value * digit.stride, packing_room.slice(packed, count),
                          builder.scratch(count)};
      for (std::uint32_t index = 0; index < count; ++index) {
        builder.copy(parcel.outgoing.block(index), place[distances[index]]);
        place[distances[index]] = parcel.incoming.block(index);
      }
      parcels.push_back(parcel);
      packed += count;
    }
    for (const Parcel& parcel : parcels) builder.send(all.ahead(parcel.hop), parcel.outgoing);
    for (const Parcel& parcel : parcels) builder.receive(all.behind(parcel.hop), parcel.incoming);
    builder.end_round();
  }
  for (std::uint32_t distance = 0; distance < all.size; ++distance)
    builder.copy(builder.output().block(all.behind(distance)), place[distance]);
}

Tuned best_allgather(const CostModel& model, const Level& level, Fixed block) {
  return model.best_radix(level, [&](std::uint32_t radix) {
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

Cost unrotate_cost(const CostModel& model) {
  const Level& all = model.everyone;
  return all.copy((all.size + 1) * model.bytes + model.excess, 3) + model.scratch(all.size);
}

}  // namespace

extern const Recipe dissemination_barrier{
    [](Builder& builder) {
      allgather(builder, builder.everyone(),
                [&](auto /*distance*/, auto /*count*/) { return builder.output(); });
    },
    [](const CostModel& model) {
      const Tuned best = best_allgather(model, model.everyone, 0);
      return Forecast{.cost = best.cost, .radix = best.radix};
    }};

extern const Recipe bruck_allgather{
    flat_allgather, [](const CostModel& model) {
      const Tuned best = best_allgather(model, model.everyone, model.bytes);
      return Forecast{
          .cost = best.cost + unrotate_cost(model) + excess_cost(model, model.everyone, best.radix),
          .radix = best.radix,
          .memory = model.whole_blocks(model.everyone.size)};
    }};

extern const Recipe node_aware_allgather{
    node_allgather, [](const CostModel& model) {
      const Level& node = model.node;
      const Tuned across = best_allgather(model, model.node_leaders, node.size * model.bytes);
      const Tuned out = model.best_radix(node, [&](std::uint32_t radix) {
        return fan_out_cost(node, radix, model.everyone.size * model.bytes);
      });
      const Cost in = subtree_blocks_cost(node, node.size, model.bytes);
      return Forecast{.cost = in + across.cost + out.cost + unrotate_cost(model) +
                              excess_cost(model, model.node_leaders, across.radix) +
                              excess_cost(model, node, out.radix),
                      .radix = across.radix,
                      .node_radix = out.radix,
                      .memory = model.whole_blocks(model.everyone.size)};
    }};

extern const Recipe bruck_alltoall{
    alltoall, [](const CostModel& model) {
      const Level& all = model.everyone;
      const Tuned best = model.best_radix(all, [&](std::uint32_t radix) {
        Cost cost = all.copy(all.size * model.bytes, all.size);
        for (const auto [stride, values] : Digits(all.size, radix)) {
          const Fixed parcel = Fixed(all.size) / values;
          cost += (values - 1) * all.copy(parcel * model.bytes, parcel) + model.scratch(all.size);
          cost +=
              all.shift({.bytes = parcel * model.bytes, .peers = values - 1, .distance = stride});
        }
        return cost;
      });
      const Fixed copies = 1 + Digits(all.size, best.radix).count();
      return Forecast{
          .cost = best.cost, .radix = best.radix, .memory = model.whole_blocks(copies * all.size)};
    }};

}  // namespace ucg
