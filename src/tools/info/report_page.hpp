// A report as one page of HTML with charts, which needs no script and no other file.
#pragma once

#include <string>

#include "ucg/report/table.hpp"

namespace ucg::info {

std::string page_of(const Json& report);

}  // namespace ucg::info
