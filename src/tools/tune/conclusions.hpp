// What ucg_tune writes and says once it has its measurements.
#pragma once

#include "select/rules/formats.hpp"
#include "tools/tune/measurements.hpp"
#include "tools/tune/options.hpp"

namespace ucg::tune {

void write_rules(const Measurements& measurements, const std::string& path);
void write_profiles(const Measurements& measurements, Shape shape, const std::string& folder);
void print_replay(const Measurements& exhaustive);

// The file's content, if writing that again on this machine would lose nothing.
std::optional<RuleSet> written_by_tuner(const std::string& path);
void print_use_of_rules(const std::string& path, bool for_host = false);

}  // namespace ucg::tune
