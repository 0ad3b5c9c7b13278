// Compares what the ranks end up with to what the collective means.
#include <fmt/core.h>

#include <bit>

#include "algorithms/verifier/proof.hpp"

namespace ucg::verifier {
namespace {

using enum Fault::Kind;

std::vector<Expression> contributions(Rank ranks) {
  std::vector<Expression> terms(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) terms[rank] = contribution_of(rank);
  return terms;
}

// The first ranks pair off until a power of two remains, and a balanced tree does the rest.
Expression fixed_total(Expressions& expressions, Rank ranks) {
  std::vector<Expression> terms = contributions(ranks);
  while (terms.size() > 1) {
    const std::size_t pairs = terms.size() - std::bit_floor(terms.size() - 1);
    for (std::size_t i = 0; i < pairs; ++i)
      terms[i] = expressions.combine(terms[2 * i], terms[2 * i + 1]);
    terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(pairs),
                terms.begin() + static_cast<std::ptrdiff_t>(2 * pairs));
  }
  return terms.front();
}

// Each prefix is a balanced tree, filled from the right.
std::vector<Expression> fixed_prefixes(Expressions& expressions, Rank ranks) {
  std::vector<Expression> terms = contributions(ranks);
  for (Rank width = 1; width < ranks; width *= 2)
    for (Rank last = ranks - 1; last >= width; --last)
      terms[last] = expressions.combine(terms[last - width], terms[last]);
  return terms;
}

void require(bool holds, Fault::Kind kind, Rank rank, std::uint32_t block, const char* otherwise) {
  if (!holds) throw Fault{kind, rank, fmt::format("block {} of the result {}", block, otherwise)};
}

void check_moved(const Proof& proof, Rank rank, std::span<const Value> result) {
  const CollectiveTraits& traits = proof.traits();
  for (std::uint32_t block = 0; block < result.size(); ++block) {
    const Rank source = traits.output_per_rank ? block : proof.trial.root;
    const std::uint32_t own_block = traits.geometry == Geometry::split ? block : 0;
    const Value expected{contribution_of(source), traits.input_per_rank ? rank : own_block};
    require(result[block] == expected, wrong_result, rank, block, "is not the one meant for it");
  }
}

class Reductions {
 public:
  explicit Reductions(Proof& proof) : proof_(proof), collective_(proof.algorithm.collective) {
    if (proof.algorithm.order != Order::fixed) return;
    if (collective_ == Collective::scan || collective_ == Collective::exscan) {
      fixed_by_last_rank_ = fixed_prefixes(proof.expressions, proof.ranks());
    } else {
      fixed_by_last_rank_.resize(proof.ranks());
      fixed_by_last_rank_.back() = fixed_total(proof.expressions, proof.ranks());
    }
  }

  void check(Rank rank, std::span<const Value> result) {
    const Order order = proof_.algorithm.order;
    const bool ordered = order != Order::any && proof_.trial.parameters.rank_order;
    const Rank ranks = contributors(rank);
    if (rank == 0) first_result_ = result;
    for (std::uint32_t block = 0; block < result.size(); ++block) {
      const auto [expression, of_block] = result[block];
      require(of_block == (proof_.traits().input_per_rank ? rank : block) &&
                  proof_.expressions.covers(expression, ranks),
              wrong_result, rank, block, "does not hold each contribution once");
      require(!ordered || proof_.expressions.in_rank_order(expression), wrong_order, rank, block,
              "is not in rank order");
      require(collective_ != Collective::allreduce || result[block] == first_result_[block],
              ranks_differ, rank, block, "is not the expression that rank 0 holds");
      require(order != Order::fixed || expression == fixed_by_last_rank_[ranks - 1],
              not_reproducible, rank, block, "is not the fixed expression");
    }
  }

 private:
  Rank contributors(Rank rank) const {
    if (collective_ == Collective::scan) return rank + 1;
    return collective_ == Collective::exscan ? rank : proof_.ranks();
  }

  Proof& proof_;
  Collective collective_;
  std::vector<Expression> fixed_by_last_rank_;
  std::span<const Value> first_result_;
};

}  // namespace

void check_results(Proof& proof) {
  Reductions reductions(proof);
  for (Rank rank = 0; rank < proof.ranks(); ++rank) {
    const Buffers& buffers = proof.buffers[rank];
    const std::optional<Range> result = buffers.result();
    if (!result) continue;
    if (proof.traits().reduces)
      reductions.check(rank, buffers[*result]);
    else
      check_moved(proof, rank, buffers[*result]);
  }
}

}  // namespace ucg::verifier
