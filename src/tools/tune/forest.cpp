#include "tools/tune/forest.hpp"

#include <dlib/random_forest.h>

#include <numeric>

namespace ucg::tune {
namespace {

using Forest = dlib::random_forest_regression_function<>;

// dlib gives only the mean of all trees.
double ask_tree(const Forest& forest, std::size_t tree, const Features& query) {
  const auto& nodes = forest.get_internal_tree_nodes()[tree];
  std::size_t at = 0;
  while (at < nodes.size())
    at = query[nodes[at].split_feature] < nodes[at].split_threshold ? nodes[at].left
                                                                    : nodes[at].right;
  return forest.get_tree_leaves()[tree][at - nodes.size()];
}

Estimate ask(const Forest& forest, const Features& query) {
  constexpr double trees = tree_count;
  std::array<double, tree_count> answers{};
  for (std::size_t tree = 0; tree < tree_count; ++tree)
    answers[tree] = ask_tree(forest, tree, query);
  Estimate estimate{std::reduce(answers.begin(), answers.end()) / trees};
  for (const double answer : answers)
    estimate.variance += (answer - estimate.mean) * (answer - estimate.mean) / (trees - 1);
  return estimate;
}

}  // namespace

std::vector<Estimate> regress(std::span<const Features> samples, const std::vector<double>& targets,
                              std::span<const Features> queries) {
  std::vector<Forest::sample_type> columns;
  columns.reserve(samples.size());
  for (const Features& sample : samples) columns.emplace_back(dlib::mat(sample));
  dlib::random_forest_regression_trainer<> trainer;
  trainer.set_num_trees(tree_count);
  // With so few features, dlib's defaults for these two triple the error.
  trainer.set_feature_subsampling_fraction(1);
  trainer.set_min_samples_per_leaf(1);
  const Forest forest = trainer.train(columns, targets);

  std::vector<Estimate> estimates(queries.size());
  std::ranges::transform(queries, estimates.begin(),
                         [&](const Features& query) { return ask(forest, query); });
  return estimates;
}

}  // namespace ucg::tune
