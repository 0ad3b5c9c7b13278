// The MPI libraries' algorithms, and which of ours does the same.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "select/rules/rules.hpp"

namespace ucg {

struct HostAlgorithm {
  enum class Match : std::uint8_t { same, nearest };
  // Which of a rule's parameters their algorithm obeys.
  enum Takes : std::uint8_t { nothing, a_radix, a_segment, both };

  // The rule that runs ours. `library` names theirs in a message.
  // A radix or a segment of 0 is one that the file does not give.
  Rule rule(const Conditions& when, std::string_view library, std::uint64_t given_radix = 0,
            std::uint64_t given_segment = 0) const;

  Collective collective;
  std::string_view theirs, ours;
  Match match = Match::same;
  std::uint32_t radix = 0;  // where theirs is fixed, or has a default
  Takes takes = nothing;
};

// In the order of Open MPI's ids, which start at 1.
std::span<const HostAlgorithm> open_mpi_algorithms(Collective collective);
// By what follows "_intra_" or "_allcomm_" in a leaf.
std::span<const HostAlgorithm> mpich_algorithms(Collective collective);

// Null if there is none.
const HostAlgorithm* find_host_algorithm(std::span<const HostAlgorithm> algorithms,
                                         std::string_view theirs);

}  // namespace ucg
