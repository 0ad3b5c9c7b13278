// Cells of CSV files, which pass through spreadsheets.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ucg::tools {

// In quotes if it needs them, and after an apostrophe if a spreadsheet would take it for a formula.
std::string csv_cell(std::string_view text);
// Without that apostrophe.
std::string_view text_in(std::string_view cell);

// The point or the comma, if the cell shows which it uses. 1,234 and 1234 do not.
std::optional<char> decimal_mark_of(std::string_view cell);
// Such as 1234.5, 1.234,5, 1 234 or 2%. `usual_mark` serves a cell that does not show its own.
// Throws std::invalid_argument with the cause.
double number_in(std::string_view cell, std::optional<char> usual_mark);

}  // namespace ucg::tools
