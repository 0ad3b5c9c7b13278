#include "algorithms/subgroup.hpp"

#include <vector>

namespace ucg {
namespace {

Rank leader(const Partition& units, std::uint32_t unit, Rank root) {
  return unit == units.unit_of(root) ? root : units.leaders()[unit];
}

}  // namespace

Subgroup Subgroup::subset(Position first, std::uint32_t count, std::uint32_t stride) const {
  const bool inside = me >= first && (me - first) % stride == 0 && (me - first) / stride < count;
  return {count, inside ? (me - first) / stride : outside, 0,
          [whole = member, first, stride](Position at) { return whole(first + at * stride); }};
}

Subgroup RankView::everyone() const {
  return {size(), rank_, root_, [](Position at) { return at; }};
}

Subgroup RankView::unit(const Partition& units) const {
  const std::uint32_t mine = units.unit_of(rank_);
  const std::span<const Rank> members = units.members(mine);
  return {static_cast<std::uint32_t>(members.size()), units.index_of(rank_),
          units.index_of(leader(units, mine, root_)),
          [members](Position at) { return members[at]; }};
}

Subgroup RankView::leaders(const Partition& units) const {
  const std::uint32_t mine = units.unit_of(rank_);
  return {units.units(), leader(units, mine, root_) == rank_ ? mine : Subgroup::outside,
          units.unit_of(root_),
          [&units, root = root_](Position at) { return leader(units, at, root); }};
}

Subgroup RankView::leaders_within(const Partition& inner, const Partition& outer) const {
  const std::uint32_t mine = outer.unit_of(rank_);
  Subgroup subgroup{0, Subgroup::outside, 0, {}};
  std::vector<Rank> members;
  for (const Rank rank : outer.members(mine)) {
    if (rank != leader(inner, inner.unit_of(rank), root_)) continue;
    if (rank == rank_) subgroup.me = subgroup.size;
    if (rank == leader(outer, mine, root_)) subgroup.root = subgroup.size;
    members.push_back(rank);
    ++subgroup.size;
  }
  subgroup.member = [members = std::move(members)](Position at) { return members[at]; };
  return subgroup;
}

}  // namespace ucg
