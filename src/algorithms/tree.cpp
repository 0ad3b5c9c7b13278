#include "algorithms/tree.hpp"

#include <algorithm>

#include "algorithms/digits.hpp"

#include "algorithms/cost/machine.hpp"

namespace ucg {

Tree knomial_tree(const Subgroup& subgroup, std::uint32_t radix) {
  if (!subgroup.includes_me()) return {};
  Tree tree{.subtree = {subgroup.me, 1}};
  for (const auto [stride, values] : Digits(subgroup.size, radix)) {
    const Position first = subgroup.me - subgroup.me % (stride * values);
    const Position end = std::min(first + stride * values, subgroup.size);
    const Position leader = subgroup.leader_of(first, end - first);
    if (leader != subgroup.me) {
      tree.parent = subgroup[leader];
      break;
    }
    const auto adopt = [&, width = stride](Position child) {
      tree.children.push_back({subgroup[child], {child, std::min(width, end - child)}});
    };
    for (Position child = tree.subtree.first; child > first;) adopt(child -= stride);
    for (Position child = tree.subtree.first + stride; child < end; child += stride) adopt(child);
    tree.subtree = {first, end - first};
  }
  return tree;
}

Tree complete_tree(const Subgroup& subgroup, std::uint32_t arity) {
  if (!subgroup.includes_me()) return {};
  const auto from_root = [&](Position at) {
    return subgroup[(subgroup.root + at) % subgroup.size];
  };
  const Position me = subgroup.behind(subgroup.root);
  Tree tree;
  if (me > 0) tree.parent = from_root((me - 1) / arity);
  for (Position child = me * arity + 1; child <= (me + 1) * arity && child < subgroup.size; ++child)
    tree.children.push_back({from_root(child)});
  return tree;
}

Tree rising_chain(const Subgroup& subgroup) {
  Tree tree;
  if (subgroup.me + 1 < subgroup.size) tree.parent = subgroup[subgroup.me + 1];
  if (subgroup.me > 0) tree.children.push_back({subgroup[subgroup.me - 1]});
  return tree;
}

Tree graft(Tree unit, const Tree& leaders) {
  if (unit.parent) return unit;
  unit.parent = leaders.parent;
  unit.children.insert(unit.children.end(), leaders.children.begin(), leaders.children.end());
  unit.subtree = leaders.subtree;
  return unit;
}

Tree tiered_tree(const RankView& view, std::uint32_t radix) {
  const std::span<const Partition> tiers = view.layout().tiers();
  if (tiers.empty()) return knomial_tree(view.node(), radix);
  Tree tree = knomial_tree(view.unit(tiers.front()), radix);
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    const Partition& outer = tier + 1 < tiers.size() ? tiers[tier + 1] : view.layout().nodes();
    tree = graft(tree, knomial_tree(view.leaders_within(tiers[tier], outer), radix));
  }
  return tree;
}

std::uint32_t fanout_in_node(const RankView& view, std::uint32_t radix) {
  const Subgroup node = view.node();
  if (view.layout().oversubscription() <= machine::most_cached_ranks || node.root == 0)
    return radix;
  std::uint32_t for_two_levels = 2;
  while (for_two_levels * for_two_levels < node.size) ++for_two_levels;
  return std::min(radix, for_two_levels);
}

Core core_of(const Subgroup& subgroup, std::uint32_t size) {
  const std::uint32_t pairs = subgroup.size - size;
  const auto shrink = [pairs](Position at) { return at < 2 * pairs ? at / 2 : at - pairs; };
  const auto member = [subgroup, pairs](Position at) {
    return subgroup[at < pairs ? subgroup.leader_of(2 * at, 2) : at + pairs];
  };
  Core core{.members = {size, shrink(subgroup.me), shrink(subgroup.root), member}};
  if (subgroup.me >= 2 * pairs) return core;

  const Rank partner = subgroup[subgroup.me ^ 1U];
  if (core.members[core.members.me] == partner) {
    core.pair.parent = partner;
    core.members.me = Subgroup::outside;
  } else {
    core.pair.children.push_back({partner});
  }
  return core;
}

}  // namespace ucg
