// What ucg_info can do, apart from explaining a call.
#pragma once

#include <span>

#include "ucg/config/settings.hpp"

namespace ucg::info {

void print_versions();
void print_settings(const Settings& settings);
void print_topology();
void print_algorithms();
// Returns whether UCG runs under every MPI that is found.
bool run_doctor(const Settings& settings);
// Prints what a rules file or a folder of profiles means. Throws if it is broken.
void check_rules(const std::string& path);
// As a table, or with `page` as HTML: into that file, or if it is empty, to standard output.
void show_report(const std::string& path, const std::optional<std::string>& page);
// Prints a line for each algorithm of these collectives, and returns whether none had a fault.
bool verify_algorithms(std::span<const Collective> collectives, Rank max_ranks);

}  // namespace ucg::info
