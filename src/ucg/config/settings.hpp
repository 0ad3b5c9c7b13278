// The UCX_BUILTIN_ variables, read by UCX's parser from the environment and ucx.conf.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "select/select.hpp"

namespace ucg {

enum class FallbackMode : std::uint8_t { warn, quiet, error };

enum class Transport : std::uint8_t { ucp, ofi };

enum class WaitMode : std::uint8_t { automatic, spin, sleep };

// One variable, as messages and ucg_info show it.
struct Setting {
  std::string variable;
  std::string value;  // in one spelling for each meaning, for ranks to compare
  std::string default_value;
  std::string help;
  bool must_agree;    // among the members of a group
  std::string shown;  // the value, or the path as it was given
};

struct Settings {
  Policy policy;
  std::string plugin;  // an absolute path, or a name for the loader to find
  std::string rules_path;
  std::span<const std::uint8_t> packed_rules;  // only while the settings are being read
  std::string rules_checksum;  // of what they mean, for ranks to compare; empty without rules
  bool rules_name_host = false;
  bool neighbors_go_to_host = false;
  Transport transport = Transport::ucp;
  FallbackMode fallback = FallbackMode::warn;
  std::vector<Place> layout;  // by launcher rank; empty unless simulated
  bool single_copy = true;
  bool heap = false;
  bool check = false;
  bool progress_thread = true;
  WaitMode wait = WaitMode::automatic;
  bool compare = false;
  std::chrono::nanoseconds timeout{0}, watchdog{0};  // 0: none
  std::string report;  // stderr, stdout, or an absolute path with %r and the like
  std::string trace;   // such a path

  std::vector<Setting> listing;
  // A line for each bad value, which has given way to its default.
  std::vector<std::string> complaints;
  bool usable = true;  // false if a complaint is an error, not a warning

  bool records() const { return !report.empty() || !trace.empty(); }
  // Where a process counts as being.
  Place place_of(Rank launcher_rank, const Place& real) const {
    return launcher_rank < layout.size() ? layout[launcher_rank] : real;
  }
};

// `packed_rules` are as in ucg_context_params_t.
Settings read_settings(std::span<const std::uint8_t> packed_rules = {});
// One of them, as ucg_read_setting gives it. Nothing if there is no such setting.
std::optional<std::string> read_setting(std::string_view name);
// Only tells UCX that the variables are in use.
void claim_variables();

}  // namespace ucg
