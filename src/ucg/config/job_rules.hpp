// The rules of a job, from UCX_BUILTIN_RULES and from PGMPITuneLib's variables.
#pragma once

#include "ucg/config/settings.hpp"

namespace ucg {

// Applies all of them, or none and makes the settings unusable.
void load_rules(Settings& settings);

}  // namespace ucg
