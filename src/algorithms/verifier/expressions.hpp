// Expressions over ranks' contributions, with no law assumed of the op. Each is stored once, so
// two are the same, operand order and brackets included, exactly if their numbers are.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "topo/layout.hpp"

namespace ucg::verifier {

using Expression = std::uint32_t;

inline constexpr Expression nothing = 0;
inline constexpr Expression zeros = UINT32_MAX;  // never an operand here
constexpr Expression contribution_of(Rank rank) { return rank + 1; }

class Expressions {
 public:
  explicit Expressions(Rank ranks);

  Expression combine(Expression left, Expression right);
  // Only where a trial tells folds that round from those that do not.
  Expression round(Expression exact);
  // The ranks whose contributions have entered it with no rounding on the way.
  std::vector<Rank> unrounded_ranks(Expression expression) const;

  // Whether it holds the contributions of the first `ranks` ranks, each once, and no others.
  bool covers(Expression expression, Rank ranks);
  // Whether it reads from left to right as consecutive ranks.
  bool in_rank_order(Expression expression) const { return nodes_[expression].in_rank_order; }

 private:
  struct Node {
    Expression left = nothing, right = nothing;  // a rounding has only the first
    Rank lowest = 0, highest = 0;
    std::uint32_t operands = 1;  // stops growing once it exceeds the ranks
    bool in_rank_order = true;
    bool known_distinct = true;
  };

  bool distinct(Expression expression) const;

  Rank ranks_;
  std::vector<Node> nodes_;
  std::unordered_map<std::uint64_t, Expression> by_operands_;
  // A range's blocks mostly hold one expression.
  std::uint64_t last_operands_ = 0;
  Expression last_ = nothing;
};

}  // namespace ucg::verifier
