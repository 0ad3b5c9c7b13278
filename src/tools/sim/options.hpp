// ucg_sim's command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/collective.hpp"
#include "tools/sheet.hpp"
#include "topo/layout.hpp"

namespace ucg::sim {

struct Options {
  std::vector<Place> places;
  std::string platform = "fat-tree";
  std::string network = "rdma";
  Wire wire;
  std::vector<Collective> collectives;
  std::vector<std::uint64_t> sizes;
  std::vector<std::string> algorithms;  // none: every candidate of auto
  std::uint64_t max_messages = 500'000;
  std::optional<std::string> rules;  // a file to write
  tools::Format format = tools::Format::table;
};

// Throws UsageError. Returns nothing after printing the help or the version.
std::optional<Options> parse_options(const std::vector<std::string>& arguments);

}  // namespace ucg::sim
