// Where an algorithm beats the baseline, as far as the measurements can be trusted.
#pragma once

#include <map>
#include <string>

#include "tools/tune/measurements.hpp"

namespace ucg::tune {

struct Verdict {
  std::string algorithm = baseline;  // another only if it wins by more than the noise
  double speedup = 1;                // expected, over the baseline
};

// Only of the points at which the baseline does not win.
using Verdicts = std::map<Point, Verdict>;

// How far the model's word goes at a point that was not measured.
enum class Trust : std::uint8_t {
  mean,       // for a candidate that will be measured
  agreement,  // its trees must agree
};

// From the search alone, without its disturbed points.
Verdicts likely_verdicts(const Space& space, const Table& table, Trust trust);

// Those that have held in both repeats, with the smaller of the two gains.
Verdicts repeated_verdicts(Collective collective, const Measurements& measurements);

}  // namespace ucg::tune
