// Performance guidelines: a collective should be no slower than any of its mock-ups.
#pragma once

#include <string>
#include <vector>

#include "tools/tune/measurements.hpp"

namespace ucg::tune {

// The baseline, the host, and the mock-ups.
std::vector<std::string> guideline_contenders(Collective collective);

struct Violation {
  std::uint64_t bytes;
  std::string loser;   // the baseline or "host"
  std::string mockup;  // the fastest
  double speedup;
};

// Those that stand above the noise, by ascending size.
std::vector<Violation> violations_in(const Table& table);

// A profile in PGMPITuneLib's format that repairs UCG's. The table holds one shape.
std::string profile_for(Collective collective, const Table& table);

}  // namespace ucg::tune
