// Lists of ranks for algorithms to run on. Members are looked up when needed, never copied.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>

#include "topo/layout.hpp"

namespace ucg {

using Position = std::uint32_t;

// A list of ranks, as one rank sees it. That rank need not be a member.
struct Subgroup {
  static constexpr Position outside = std::numeric_limits<Position>::max();

  std::uint32_t size;
  Position me;
  Position root;
  std::function<Rank(Position)> member;

  Rank operator[](Position position) const { return member(position); }
  bool includes_me() const { return me != outside; }

  // Around the ring, by at most its size.
  Position ahead(std::uint32_t distance) const {
    return me + distance < size ? me + distance : me + distance - size;
  }
  Position behind(std::uint32_t distance) const { return ahead(size - distance); }

  // Who acts for `count` adjacent members: the root if it is one of them, or else the first.
  Position leader_of(Position first, std::uint32_t count) const {
    return root >= first && root - first < count ? root : first;
  }

  Subgroup rooted_at(Position position) const { return {size, me, position, member}; }
  // The members at first, first + stride, and so on, rooted at the first.
  Subgroup subset(Position first, std::uint32_t count, std::uint32_t stride = 1) const;
};

// The subgroups around one rank. A node or a socket is led by the root, or else by its lowest rank.
class RankView {
 public:
  RankView(const Layout& layout, Rank rank, Rank root)
      : layout_(layout), rank_(rank), root_(root) {}

  const Layout& layout() const { return layout_; }
  Rank size() const { return layout_.size(); }
  Rank rank() const { return rank_; }
  bool is_root() const { return rank_ == root_; }

  Subgroup everyone() const;
  Subgroup node() const { return unit(layout_.nodes()); }
  Subgroup socket() const { return unit(layout_.sockets()); }
  Subgroup node_leaders() const { return leaders(layout_.nodes()); }
  Subgroup socket_leaders() const { return leaders(layout_.sockets()); }
  Subgroup socket_leaders_in_node() const {
    return leaders_within(layout_.sockets(), layout_.nodes());
  }
  Subgroup unit(const Partition& units) const;
  // The leaders of the inner units that make up this rank's outer one.
  Subgroup leaders_within(const Partition& inner, const Partition& outer) const;

 private:
  Subgroup leaders(const Partition& units) const;

  const Layout& layout_;
  Rank rank_, root_;
};

}  // namespace ucg
