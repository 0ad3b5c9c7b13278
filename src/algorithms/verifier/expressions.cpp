#include "algorithms/verifier/expressions.hpp"

#include <algorithm>

namespace ucg::verifier {

Expressions::Expressions(Rank ranks) : ranks_(ranks), nodes_(contribution_of(ranks)) {
  for (Rank rank = 0; rank < ranks; ++rank)
    nodes_[contribution_of(rank)] = {.lowest = rank, .highest = rank};
}

Expression Expressions::combine(Expression left, Expression right) {
  const std::uint64_t operands = std::uint64_t{left} << 32U | right;
  if (operands == last_operands_) return last_;
  const auto [entry, is_new] =
      by_operands_.try_emplace(operands, static_cast<Expression>(nodes_.size()));
  if (is_new) {
    const Node one = nodes_[left];
    const Node other = nodes_[right];
    const bool ordered =
        one.in_rank_order && other.in_rank_order && one.highest + 1 == other.lowest;
    nodes_.push_back({.left = left,
                      .right = right,
                      .lowest = std::min(one.lowest, other.lowest),
                      .highest = std::max(one.highest, other.highest),
                      .operands = std::min(one.operands + other.operands, ranks_ + 1),
                      .in_rank_order = ordered,
                      .known_distinct = ordered});
  }
  last_operands_ = operands;
  return last_ = entry->second;
}

Expression Expressions::round(Expression exact) {
  const auto [entry, is_new] =
      by_operands_.try_emplace(std::uint64_t{exact} << 32U, static_cast<Expression>(nodes_.size()));
  if (is_new) {
    Node rounded = nodes_[exact];
    rounded.left = exact;
    rounded.right = nothing;
    nodes_.push_back(rounded);
  }
  return entry->second;
}

std::vector<Rank> Expressions::unrounded_ranks(Expression expression) const {
  std::vector<Rank> ranks;
  for (std::vector pending{expression}; !pending.empty();) {
    const Node& node = nodes_[pending.back()];
    pending.pop_back();
    if (node.left == nothing) ranks.push_back(node.lowest);
    if (node.right != nothing) pending.insert(pending.end(), {node.left, node.right});
  }
  return ranks;
}

bool Expressions::covers(Expression expression, Rank ranks) {
  Node& node = nodes_[expression];
  if (expression == nothing || node.operands != ranks || node.highest >= ranks) return false;
  if (!node.known_distinct) node.known_distinct = distinct(expression);
  return node.known_distinct;
}

bool Expressions::distinct(Expression expression) const {
  std::vector<bool> seen(ranks_);
  std::vector<Expression> pending{expression};
  while (!pending.empty()) {
    const Node& node = nodes_[pending.back()];
    pending.pop_back();
    if (node.left != nothing) {
      pending.push_back(node.left);
      if (node.right != nothing) pending.push_back(node.right);
    } else {
      if (seen[node.lowest]) return false;
      seen[node.lowest] = true;
    }
  }
  return true;
}

}  // namespace ucg::verifier
