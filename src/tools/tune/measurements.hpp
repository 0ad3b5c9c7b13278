// What has been timed, and the CSV file that keeps it.
#pragma once

#include <array>
#include <map>
#include <string>

#include "tools/tune/space.hpp"

namespace ucg::tune {

// What runs when no rule says otherwise.
inline constexpr const char* baseline = "auto";

struct Timing {
  double microseconds = 0;
  double noise = 0;  // the standard error, as a fraction

  bool operator==(const Timing&) const = default;
};

// Whether it is faster by more than the noise of the two.
bool beats(Timing one, Timing other);

// By algorithm. The baseline is always there; one that does not fit the point is not.
using Timings = std::map<std::string, Timing>;
using Table = std::map<Point, Timings>;

// Such as "knomial radix=4".
inline bool is_variant(const std::string& algorithm) {
  return algorithm.find('=') != std::string::npos;
}

// The noise of all times at a point for which other work took the CPUs.
inline constexpr double noise_of_disturbed = 1;
// Whether nothing can be learnt from it.
bool is_disturbed(const Timings& timings);

struct Measurements {
  // Throws std::runtime_error, naming the file, the line and the cause.
  static Measurements read(const std::string& path);
  std::string csv() const;
  bool empty() const;
  // So many points are, that the others cannot be trusted either.
  bool is_disturbed() const;

  std::string machine;
  std::string target;                  // "ucg", or the host MPI's name
  std::map<Collective, Table> tables;  // of the search
  // Later runs of the baseline and one winner. Version 1 has none, so its search must do.
  std::array<std::map<Collective, Table>, 2> repeats{};
  bool has_repeats = true;
};

// The smallest regular space that holds the table's points, or if there is none, just those.
Space space_of(Collective collective, const Table& table, bool in_blocks = false);

}  // namespace ucg::tune
