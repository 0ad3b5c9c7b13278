// What the hardware needs for a call's traffic, with no collective engine in the way.
#pragma once

#include <optional>

#include "tools/perf/job.hpp"
#include "tools/perf/ucp_pair.hpp"
#include "tools/perf/workload.hpp"

namespace ucg::perf {

// In microseconds, on rank 0. A probe with no bytes or no second rank to work with gives 0.
struct Floor {
  double cache_line = 0;  // two ranks of a node each set a flag and see the other's
  double memcpy = 0;      // a copy of the call's output
  double ucp = 0;         // the first and the last rank swap one block
  double total = 0;
};

// All ranks make its calls together.
class FloorProbe {
 public:
  explicit FloorProbe(const Job& job);

  Floor measure(const Workload& workload);

 private:
  int rank_;
  bool one_node_ = true;
  double cache_line_ = 0;
  std::optional<UcpPair> pair_;
};

}  // namespace ucg::perf
