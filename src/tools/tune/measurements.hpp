// What has been timed, and the CSV file that keeps it.
#pragma once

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

struct Measurements {
  // Throws std::runtime_error, naming the file, the line and the cause.
  static Measurements read(const std::string& path);
  std::string csv() const;
  bool empty() const;

  std::string machine;
  std::string target;  // "ucg", or the host MPI's name
  std::map<Collective, Table> tables;
};

// The smallest space that holds the table's points.
Space space_of(Collective collective, const Table& table, bool in_blocks = false);

}  // namespace ucg::tune
