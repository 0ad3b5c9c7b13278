// ucg_tune's command line, which the front checks and each worker reads again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/collective.hpp"
#include "tools/tune/hot_spots.hpp"

namespace ucg::tune {

inline constexpr std::uint64_t usual_max_size = 1U << 20U;

struct Options {
  std::vector<Collective> collectives;
  std::optional<std::uint64_t> max_size;
  HotSpots job;  // from --report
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

// Why it cannot be tuned, or null.
const char* obstacle(Collective collective, const Options& options);

// Throws UsageError. Returns nothing after printing the help or the version, which `quiet` omits.
std::optional<Options> parse_options(const std::vector<std::string>& arguments, bool quiet = false);

}  // namespace ucg::tune
