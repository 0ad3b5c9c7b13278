// Reading and writing rules files. Readers add to a set, and throw RulesError.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "select/rules/json_tree.hpp"
#include "select/rules/source.hpp"

namespace ucg {

// A file in any of the formats, told by its content, or a folder of PGMPITuneLib's profiles.
void read_rules(const std::string& path, RuleSet& set);
void read_rules(const Source& source, RuleSet& set);

// own_format.cpp
void read_own_rules(const JsonNode& document, RuleSet& set);
// With `machine`, a reader on another kind of machine is warned.
std::string own_rules_json(std::span<const Rule> rules, std::string_view machine = {},
                           const Calibration& calibration = {});
// The model of this machine's CPU, in lower case.
std::string this_machine();

// open_mpi.cpp
void read_open_mpi_classic(const Source& source, RuleSet& set);
void read_open_mpi_json(const JsonNode& document, RuleSet& set);

// mpich.cpp
void read_mpich_json(const JsonNode& document, RuleSet& set);

// hucx.cpp
// The value of a variable UCG_PLANC_UCX_<COLLECTIVE>_ATTR. A bad one is a warning, and adds no
// rule.
void read_hucx_attributes(Collective collective, const std::string& variable, std::string_view text,
                          RuleSet& set);

// pgmpi.cpp
void read_pgmpi_profile(const Source& source, RuleSet& set);
void read_pgmpi_config(const Source& source, RuleSet& set);
// One `--module=`'s value, such as "bcast=alg:bcast_as_allgatherv".
void read_pgmpi_module(std::string_view option, RuleSet& set);

}  // namespace ucg
