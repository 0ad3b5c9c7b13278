// The rules of a job, from UCX_BUILTIN_RULES and from PGMPITuneLib's variables.
#pragma once

#include "ucg/config/settings.hpp"

namespace ucg {

// As ucg_rules_pack.
std::vector<std::uint8_t> pack_rules(const std::string& path);

// Applies all of them, or none and makes the settings unusable.
void load_rules(Settings& settings);

// Adds rules for the calls that SHARP can run, after all others.
void leave_in_network_calls_to_host(Settings& settings);

// Makes `auto` of every `host` in the variables and the rules.
void leave_nothing_to_host(Settings& settings);

}  // namespace ucg
