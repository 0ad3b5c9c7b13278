// ucg_info --check-rules.
#pragma once

#include <string>

namespace ucg::info {

// Prints what a rules file or a folder of profiles means. Throws if it is broken.
void check_rules(const std::string& path);

}  // namespace ucg::info
