// Which algorithm wins where, as far as the measurements so far can tell.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/tune/forest.hpp"
#include "tools/tune/verdicts.hpp"

namespace ucg::tune {

class Model {
 public:
  // The table must not be empty, and must outlast the model.
  Model(const Space& space, const Table& table);

  // How unsure the forests are of the algorithms that may win there.
  double doubt(const Point& point) const;
  Verdict verdict(const Point& point, Trust trust) const;

 private:
  bool may_run(const std::string& algorithm, Shape shape) const;

  const Table& table_;
  std::map<Shape, std::set<std::string>> ran_in_;  // at each of the shape's points
  std::set<std::string> ran_everywhere_;
  // For each algorithm, the logarithm of its time over the point's best.
  std::map<Point, std::map<std::string, Estimate>> regrets_;
};

}  // namespace ucg::tune
