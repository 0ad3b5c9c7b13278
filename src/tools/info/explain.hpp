// `ucg_info --explain`: the choice that a run would make for one call, and why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ucg/config/settings.hpp"

namespace ucg::info {

// As typed. What is left out comes from the settings and from this machine.
struct Question {
  std::string collective;
  std::optional<std::string> layout;
  std::optional<std::string> hint;
  std::optional<std::uint32_t> oversubscription;
  std::string network;  // rdma or tcp; empty for what this machine has
  Wire wire;
  std::string bytes = "8";
  std::string element_size = "8";
  bool non_commutative = false;
  std::optional<std::string> picture;  // a file to draw the plan in
  Rank root = 0;
};

// Throws UsageError, or std::runtime_error if a run would refuse the call.
void explain(const Question& question, const Settings& settings, bool json);

}  // namespace ucg::info
