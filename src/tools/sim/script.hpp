// One rank's schedule for one call, with its blocks turned into bytes as the executor does.
#pragma once

#include <cstdint>
#include <vector>

#include "select/select.hpp"

namespace ucg::sim {

struct Message {
  Rank peer;
  bool repeated = false;  // a send of the same data as the one before
  std::uint64_t bytes;
  double work = 0;  // the nanoseconds of local steps, and of reducing, that follow a receive
};

struct Turn {
  std::vector<Message> sends, receives;
  double work = 0;           // of the local steps before the first receive
  std::uint64_t copied = 0;  // the bytes of all local steps
};

// A run of the schedule over one segment.
using Pass = std::vector<Turn>;

struct Script {
  const Pass& pass(std::size_t segment) const { return segment + 1 < segments ? full : last; }
  double messages() const;

  Pass full, last;
  std::size_t segments = 0, in_flight = 1;
  std::uint64_t scratch_bytes = 0;
};

// `bytes` are those of the vector or of each rank's block, even where the call does not share them.
Script write_script(const Layout& layout, const Call& call, std::uint64_t bytes,
                    const Candidate& candidate, Rank rank);

}  // namespace ucg::sim
