#include "algorithms/subgroup.hpp"

#include <vector>

namespace ucg {
namespace {

Rank leader(const Partition& units, std::uint32_t unit, Rank root) {
  return unit == units.unit_of(root) ? root : units.leaders()[unit];
}

}  // namespace

Team Team::subteam(Position first, std::uint32_t count, std::uint32_t stride) const {
  const bool inside = me >= first && (me - first) % stride == 0 && (me - first) / stride < count;
  return {count, inside ? (me - first) / stride : outside, 0,
          [whole = member, first, stride](Position at) { return whole(first + at * stride); }};
}

Team Seat::everyone() const {
  return {size(), rank_, root_, [](Position at) { return at; }};
}

Team Seat::unit(const Partition& units) const {
  const std::uint32_t mine = units.unit_of(rank_);
  const std::span<const Rank> members = units.members(mine);
  return {static_cast<std::uint32_t>(members.size()), units.index_of(rank_),
          units.index_of(leader(units, mine, root_)),
          [members](Position at) { return members[at]; }};
}

Team Seat::leaders(const Partition& units) const {
  const std::uint32_t mine = units.unit_of(rank_);
  return {units.units(), leader(units, mine, root_) == rank_ ? mine : Team::outside,
          units.unit_of(root_),
          [&units, root = root_](Position at) { return leader(units, at, root); }};
}

Team Seat::leaders_within(const Partition& inner, const Partition& outer) const {
  const std::uint32_t mine = outer.unit_of(rank_);
  Team team{0, Team::outside, 0, {}};
  std::vector<Rank> members;
  for (const Rank rank : outer.members(mine)) {
    if (rank != leader(inner, inner.unit_of(rank), root_)) continue;
    if (rank == rank_) team.me = team.size;
    if (rank == leader(outer, mine, root_)) team.root = team.size;
    members.push_back(rank);
    ++team.size;
  }
  team.member = [members = std::move(members)](Position at) { return members[at]; };
  return team;
}

}  // namespace ucg
