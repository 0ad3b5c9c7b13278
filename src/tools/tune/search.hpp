// Chooses the points to measure for one collective, after ACCLAiM: a few that are spread out, and
// then always the one of which the model is least sure.
#pragma once

#include <cstddef>
#include <vector>

#include "tools/tune/measurements.hpp"

namespace ucg::tune {

class Search {
 public:
  // The caller adds what it measures to the table, which may start out with points in it.
  Search(Space space, const Table& table, bool exhaustive);

  // The points worth measuring next, the most urgent first. None once the search is over.
  std::vector<Point> wanted();

  const Space& space() const { return space_; }
  // The most points that it will ask for.
  std::size_t budget() const { return budget_; }
  std::size_t measured() const;
  bool has_converged() const;

 private:
  Space space_;
  const Table& table_;
  bool exhaustive_;
  std::vector<Point> seeds_;
  std::size_t budget_;
  std::vector<double> mean_doubts_;  // after each round
};

}  // namespace ucg::tune
