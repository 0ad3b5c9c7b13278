// The job's ranks, which measure whatever rank 0 asks for.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tools/perf/job.hpp"
#include "tools/tune/job_layout.hpp"
#include "tools/tune/measurements.hpp"
#include "tools/tune/options.hpp"

namespace ucg::tune {

// One point, on nodes [first_node, first_node + its nodes).
struct Assignment {
  Collective collective;
  Point point;
  std::uint32_t first_node;
  std::uint32_t challenger = 0;  // the one algorithm to time beside the baseline; 0 for all
};

class Workers {
 public:
  // Collective: finds out who is on which node.
  Workers(const perf::Job& job, const Options& options);

  // The nodes that have the most ranks. Any others stay idle.
  Shape allocation() const { return allocation_; }
  const std::vector<std::string>& algorithms(Collective collective) const {
    return algorithms_.at(collective);
  }

  // Of a point with this shape, on the first nodes.
  Layout layout_of(Shape shape) const;

  // On rank 0. Runs the benchmarks side by side, on disjoint nodes.
  std::vector<std::vector<Timing>> measure(std::vector<Assignment> round, double seconds);
  void dismiss() { measure({}, 0); }
  // On the other ranks, until then.
  void serve();

 private:
  bool takes_part(Rank rank, const Assignment& assignment) const;
  std::vector<Timing> run(const Assignment& assignment, std::span<const Assignment> round,
                          MPI_Comm team, double seconds) const;

  const perf::Job& job_;
  const Options& options_;
  std::vector<Member> members_;
  Partition nodes_;
  std::vector<std::uint32_t>
      full_nodes_;  // the numbers of those with the most ranks, or UINT32_MAX
  Shape allocation_{0, 0};
  std::uint32_t node_ = UINT32_MAX, job_rank_ = 0;  // this rank's
  std::map<Collective, std::vector<std::string>> algorithms_;
};

}  // namespace ucg::tune
