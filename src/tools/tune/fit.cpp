#include "tools/tune/fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ucg::tune {
namespace {

// Where the measurements say little, this much keeps a constant near its default.
constexpr double weight_of_default = 0.02;

// Buffers on the way let a shorter call outrun the link, so only long ones show its rate.
double weight_of(const Observation& observation) {
  constexpr double buffered_bytes = 64 << 10U;
  return 1 + (static_cast<double>(observation.call.bytes) / buffered_bytes);
}

std::uint64_t scaled(std::uint64_t value, double factor) {
  return std::clamp<std::uint64_t>(std::llround(static_cast<double>(value) * factor), 1,
                                   largest_constant);
}

class Descent {
 public:
  Descent(Policy& policy, std::span<const Observation> observations)
      : policy_(policy), observations_(observations) {
    const auto nodes = [](const Observation& it) { return it.layout->nodes().units(); };
    Machine machine = machine_of(*std::ranges::max_element(observations, {}, nodes)->layout);
    for (std::size_t index = 0; index < constants.size(); ++index) {
      const Constant& constant = constants[index];
      defaults_[index] = scaled((constant.of(machine) * constant.units_in_nanosecond).rounded(), 1);
    }
    policy_.calibration = defaults_;
    least_ = loss();
  }

  // Makes the best change of one constant by this factor, or of two that trade it. A forecast
  // takes the greater of some terms, so a small step may change nothing where a large one does.
  bool improve(double factor) {
    const Calibration start = policy_.calibration;
    Calibration best = start;
    for (std::size_t up = 0; up <= start.size(); ++up) {
      for (std::size_t down = 0; down <= start.size(); ++down) {
        Calibration& trial = policy_.calibration = start;
        if (up < start.size()) trial[up] = scaled(trial[up], factor);
        if (down < start.size()) trial[down] = scaled(trial[down], 1 / factor);
        if (const double found = up != down ? loss() : least_; found < least_) {
          least_ = found;
          best = trial;
        }
      }
    }
    return (policy_.calibration = best) != start;
  }

  void forget_unused() {
    const double found = error();
    for (std::uint64_t& value : policy_.calibration) {
      const std::uint64_t fitted = std::exchange(value, largest_constant);
      value = error() == found ? 0 : fitted;
    }
  }

 private:
  double error() const {
    double sum = 0;
    for (const Observation& it : observations_)
      sum += weight_of(it) * std::pow(std::log(forecast_ratio(policy_, it)), 2);
    return sum;
  }

  double loss() const {
    double sum = error();
    for (std::size_t index = 0; index < defaults_.size(); ++index)
      sum += weight_of_default * std::pow(std::log(static_cast<double>(policy_.calibration[index]) /
                                                   static_cast<double>(defaults_[index])),
                                          2);
    return sum;
  }

  Policy& policy_;
  std::span<const Observation> observations_;
  Calibration defaults_{};
  double least_;
};

}  // namespace

double forecast_ratio(const Policy& policy, const Observation& observation) {
  const auto& [layout, call, algorithm, microseconds] = observation;
  const std::uint64_t forecast = choose(policy, Preference{algorithm}, *layout, call).nanoseconds;
  return static_cast<double>(std::max<std::uint64_t>(forecast, 1)) / 1e3 / microseconds;
}

Calibration fit(Policy policy, std::span<const Observation> observations) {
  constexpr int most_steps = 20;
  Descent descent(policy, observations);
  for (const double factor : {16.0, 4.0, 2.0, 1.4, 1.15, 1.05, 1.02})
    for (int step = 0; step < most_steps && descent.improve(factor);) ++step;
  descent.forget_unused();
  return policy.calibration;
}

}  // namespace ucg::tune
