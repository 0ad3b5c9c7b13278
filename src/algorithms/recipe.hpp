// What a file in families/ provides for each algorithm.
#pragma once

#include <optional>

#include "algorithms/builder.hpp"
#include "algorithms/composition.hpp"
#include "algorithms/cost/cost.hpp"

namespace ucg {

struct Recipe {
  void (*build)(Builder& builder);
  // It runs for every candidate of every new call, so it takes logarithmic time at most.
  Forecast (*forecast)(const CostModel& model);
  // A mock-up has this instead of the two above.
  std::optional<Composition> composition{};
};

}  // namespace ucg
