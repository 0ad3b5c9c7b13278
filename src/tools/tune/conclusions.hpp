// What ucg_tune writes and says once it has its measurements.
#pragma once

#include "tools/tune/measurements.hpp"
#include "tools/tune/options.hpp"

namespace ucg::tune {

void write_rules(const Measurements& measurements, const std::string& path);
void write_profiles(const Measurements& measurements, Shape shape, const std::string& folder);
void print_replay(const Measurements& exhaustive);

}  // namespace ucg::tune
