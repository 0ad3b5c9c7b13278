// Finds the constants with which the cost model forecasts what was measured.
#pragma once

#include <memory>
#include <span>

#include "select/select.hpp"

namespace ucg::tune {

struct Observation {
  std::shared_ptr<const Layout> layout;
  Call call;
  const Algorithm* algorithm;
  double microseconds;
};

// The forecast over the measured time.
double forecast_ratio(const Policy& policy, const Observation& observation);

// Weighted least squares on the logarithms of those ratios. A constant on which no forecast depends
// stays 0.
Calibration fit(Policy policy, std::span<const Observation> observations);

}  // namespace ucg::tune
