// `ucg_perf --plot`: latency and speed-up against size, drawn by gnuplot.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ucg::perf {

// Throws std::runtime_error if gnuplot or the file fails it.
class Plot {
 public:
  // Tries both now, rather than after a long run.
  Plot(std::string file, std::string title);

  // A size of 0 has no place on the axis, and is left out.
  void add(const std::string& curve, std::uint64_t bytes, double ucg_us, double host_us);
  void draw() const;

 private:
  struct Curve {
    std::string name;
    std::string points;  // a line for each
  };

  std::string file_, title_;
  std::vector<Curve> curves_;
  std::uint64_t least_ = UINT64_MAX, most_ = 0;  // of the sizes
};

}  // namespace ucg::perf
