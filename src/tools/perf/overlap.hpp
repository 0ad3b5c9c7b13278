// How much of a non-blocking call happens while the program does something else.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "tools/perf/options.hpp"
#include "tools/process.hpp"

namespace ucg::perf {

struct Point {
  // Of a figure that the probe prints.
  std::string name(std::string_view figure) const {
    return fmt::format("{}/{}/{}", traits_of(collective).name, bytes, figure);
  }

  Collective collective;
  std::uint64_t bytes;
};

inline std::vector<Point> points_of(const Options& options) {
  std::vector<Point> points;
  for (const Sweep& sweep : options.sweeps) {
    if (sweep.collective == Collective::barrier)
      points.push_back({sweep.collective, 0});
    else
      for (const std::uint64_t bytes : options.sizes) points.push_back({sweep.collective, bytes});
  }
  return points;
}

// Runs the two jobs in turn, and prints the table.
void compare_overlap(const Options& options, std::string_view mpi, const tools::Command& on_ucg,
                     const tools::Command& host_alone);

}  // namespace ucg::perf
