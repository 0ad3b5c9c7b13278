#include "algorithms/tree.hpp"

#include <algorithm>

#include "algorithms/digits.hpp"

namespace ucg {

Tree knomial_tree(const Team& team, std::uint32_t radix) {
  if (!team.includes_me()) return {};
  Tree tree{.subtree = {team.me, 1}};
  for (const auto [stride, values] : Digits(team.size, radix)) {
    const Position first = team.me - team.me % (stride * values);
    const Position end = std::min(first + stride * values, team.size);
    const Position leader = team.leader_of(first, end - first);
    if (leader != team.me) {
      tree.parent = team[leader];
      break;
    }
    const auto adopt = [&, width = stride](Position child) {
      tree.children.push_back({team[child], {child, std::min(width, end - child)}});
    };
    for (Position child = tree.subtree.first; child > first;) adopt(child -= stride);
    for (Position child = tree.subtree.first + stride; child < end; child += stride) adopt(child);
    tree.subtree = {first, end - first};
  }
  return tree;
}

Tree complete_tree(const Team& team, std::uint32_t arity) {
  if (!team.includes_me()) return {};
  const auto from_root = [&](Position at) { return team[(team.root + at) % team.size]; };
  const Position me = team.behind(team.root);
  Tree tree;
  if (me > 0) tree.parent = from_root((me - 1) / arity);
  for (Position child = me * arity + 1; child <= (me + 1) * arity && child < team.size; ++child)
    tree.children.push_back({from_root(child)});
  return tree;
}

Tree rising_chain(const Team& team) {
  Tree tree;
  if (team.me + 1 < team.size) tree.parent = team[team.me + 1];
  if (team.me > 0) tree.children.push_back({team[team.me - 1]});
  return tree;
}

Tree graft(Tree unit, const Tree& leaders) {
  if (unit.parent) return unit;
  unit.parent = leaders.parent;
  unit.children.insert(unit.children.end(), leaders.children.begin(), leaders.children.end());
  unit.subtree = leaders.subtree;
  return unit;
}

Tree tiered_tree(const Seat& seat, std::uint32_t radix) {
  const std::span<const Partition> tiers = seat.layout().tiers();
  if (tiers.empty()) return knomial_tree(seat.node(), radix);
  Tree tree = knomial_tree(seat.unit(tiers.front()), radix);
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    const Partition& outer = tier + 1 < tiers.size() ? tiers[tier + 1] : seat.layout().nodes();
    tree = graft(tree, knomial_tree(seat.leaders_within(tiers[tier], outer), radix));
  }
  return tree;
}

Core core_of(const Team& team, std::uint32_t size) {
  const std::uint32_t pairs = team.size - size;
  const auto shrink = [pairs](Position at) { return at < 2 * pairs ? at / 2 : at - pairs; };
  const auto member = [team, pairs](Position at) {
    return team[at < pairs ? team.leader_of(2 * at, 2) : at + pairs];
  };
  Core core{.members = {size, shrink(team.me), shrink(team.root), member}};
  if (team.me >= 2 * pairs) return core;

  const Rank partner = team[team.me ^ 1U];
  if (core.members[core.members.me] == partner) {
    core.pair.parent = partner;
    core.members.me = Team::outside;
  } else {
    core.pair.children.push_back({partner});
  }
  return core;
}

}  // namespace ucg
