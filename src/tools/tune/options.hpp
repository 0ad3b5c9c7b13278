// ucg_tune's command line, which the front checks and each worker reads again.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/collective.hpp"

namespace ucg::tune {

struct Options {
  std::vector<Collective> collectives;
  std::optional<std::uint64_t> max_size;
  std::array<std::uint64_t, collective_count> usual_max_sizes{};  // where none was given
  std::string output;
  std::string measurements;
  bool for_host = false;
  bool assume_commutative = false;
  double seconds = 0;  // the time limit
  unsigned batches = 15;
  bool exhaustive = false;
  bool resume = false;
  bool guidelines = false;
  bool calibrate = false;
  std::string refit, replay;  // measurements to use instead of a job

  // For starting the job.
  std::optional<unsigned> ranks;
  std::string mpi;

  bool measures() const { return refit.empty() && replay.empty(); }
};

// Throws UsageError. Returns nothing after printing the help or the version, which `quiet` omits.
std::optional<Options> parse_options(const std::vector<std::string>& arguments, bool quiet = false);

}  // namespace ucg::tune
