// What the name of a report stands for in this process.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "topo/layout.hpp"

namespace ucg {

// As the batch system or the launcher names it.
std::string job_id();

// With %r, %j, %h, %p and %% filled in. Nothing if this rank writes no report.
std::optional<std::string> report_name(std::string_view pattern, Rank launcher_rank);

// Whether another job has spawned this one, which has then inherited the name.
bool is_spawned();

}  // namespace ucg
