// The MPI library's own algorithms: how to force one, and how to write the file that it reads.
// There is one implementation for each MPI.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/tune/findings.hpp"

namespace ucg::tune::host {

extern const char* const name;
// Whether its rules know only the rank count, and not the nodes.
extern const bool knows_only_ranks;

using Variables = std::vector<std::pair<std::string, std::string>>;

// Without these it would not obey. They must be set before MPI_Init.
Variables needed_variables();
extern const char* const rules_variable;

// These two need MPI_T. The algorithms are those that are safe in a rule.
std::vector<std::string> algorithms(Collective collective, bool assume_commutative);
// For calls on communicators made from now on. The baseline undoes it.
void force(Collective collective, const std::string& algorithm);

std::string rules_file(const std::vector<Finding>& findings);

}  // namespace ucg::tune::host
