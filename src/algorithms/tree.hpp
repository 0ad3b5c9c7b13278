// One rank's neighbours in a tree over a subgroup.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "algorithms/subgroup.hpp"

namespace ucg {

// Adjacent positions of a subgroup.
struct Span {
  Position first = 0;
  std::uint32_t count = 1;
};

struct Child {
  Rank rank;
  Span subtree;
};

// A rank outside the subgroup has no neighbours. Only k-nomial trees describe their subtrees.
struct Tree {
  std::optional<Rank> parent;
  std::vector<Child> children;  // nearest first
  Span subtree;
};

// Each subtree holds adjacent positions wherever the root is, and each child's touches what the
// children before it cover. So a reduction keeps rank order, and gathered blocks need no sorting.
Tree knomial_tree(const Subgroup& subgroup, std::uint32_t radix);
inline Tree binomial_tree(const Subgroup& subgroup) { return knomial_tree(subgroup, 2); }
inline Tree flat_tree(const Subgroup& subgroup) { return knomial_tree(subgroup, subgroup.size); }

// Every member has `arity` children at most, counting onwards from the root. Arity 1 is a chain.
Tree complete_tree(const Subgroup& subgroup, std::uint32_t arity);
// The chain in which each member's parent is the next one.
Tree rising_chain(const Subgroup& subgroup);

// Hangs the trees of the units from the tree over their leaders.
Tree graft(Tree unit, const Tree& leaders);

// Over this rank's node: k-nomial in each cache, then among the caches of a NUMA domain, its
// socket's domains and its node's sockets. So data crosses each boundary once.
Tree tiered_tree(const RankView& view, std::uint32_t radix);

// The radix for short messages that go down a node. Where peers are cold, as in the cost model, a
// root that moves from call to call is better off with a tree. The first rank tends to stay root.
std::uint32_t fanout_in_node(const RankView& view, std::uint32_t radix);

// A subgroup cut down to a convenient size, at least half its own, by pairing its first members.
struct Core {
  Tree pair;  // the one who stays is the parent
  Subgroup members;
};
Core core_of(const Subgroup& subgroup, std::uint32_t size);

}  // namespace ucg
