// ucg_perf's command line, which the front checks and each worker reads again.
#pragma once

#include <ucg/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/collective.hpp"
#include "tools/sheet.hpp"

namespace ucg::perf {

using tools::Cell;
using tools::Fields;
using tools::Format;
using tools::Sheet;

// Asks for no algorithm, as an empty word does, but has a name in the table.
inline constexpr const char* by_settings = "settings";

struct Sweep {
  Collective collective;
  // In the words of ucg_group_set_algorithm. An empty word leaves it to the settings.
  std::vector<std::string> algorithms;
};

struct Options {
  std::vector<Sweep> sweeps;
  std::vector<std::uint64_t> sizes;
  std::string type_name = "double";
  std::string op_name = "sum";
  ucg_type_t type = UCG_TYPE_DOUBLE;
  ucg_op_t op = UCG_OP_SUM;
  double seconds = 0.05;
  unsigned batches = 7;
  std::optional<unsigned> root;  // or else it moves on
  bool floor = false;
  bool overheads = false, overlap = false, computes = false;
  Format format = Format::table;
  std::optional<std::string> plot;  // a file

  // For starting the job.
  std::optional<unsigned> ranks;
  std::string mpi;
  std::vector<std::string> launcher_options;
};

// Throws UsageError. Returns nothing after printing the help or the version, which `quiet` omits.
std::optional<Options> parse_options(const std::vector<std::string>& arguments, bool quiet = false);

}  // namespace ucg::perf
