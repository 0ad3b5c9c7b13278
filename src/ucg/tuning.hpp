// The rules of a job, from UCX_BUILTIN_RULES and from PGMPITuneLib's variables.
#pragma once

#include <string>

#include "ucg/settings.hpp"

namespace ucg {

// Applies all of them, or none and makes the settings unusable. Returns a checksum of what they
// mean, for ranks to compare, or nothing if there are none.
std::string load_rules(Settings& settings);

}  // namespace ucg
