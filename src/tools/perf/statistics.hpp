// Clocks and summaries of timings.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

namespace ucg::perf {

class Stopwatch {
 public:
  double microseconds() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

inline double quantile(std::vector<double> samples, double fraction) {
  std::ranges::sort(samples);
  const double at = fraction * static_cast<double>(samples.size() - 1);
  return std::lerp(samples[std::lround(std::floor(at))], samples[std::lround(std::ceil(at))],
                   at - std::floor(at));
}

inline double median(const std::vector<double>& samples) { return quantile(samples, 0.5); }

// The distance between the quartiles, in percent of the median.
inline double spread(const std::vector<double>& samples) {
  return 100 * (quantile(samples, 0.75) - quantile(samples, 0.25)) / median(samples);
}

}  // namespace ucg::perf
