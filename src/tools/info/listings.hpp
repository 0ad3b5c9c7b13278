// The sections that ucg_info prints.
#pragma once

#include "ucg/config/settings.hpp"

namespace ucg::info {

void print_versions();
void print_settings(const Settings& settings);
void print_topology();
void print_algorithms();

}  // namespace ucg::info
