#include "tools/csv.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "util/printable.hpp"
#include "util/text.hpp"

namespace ucg::tools {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t none = std::string_view::npos;

bool looks_like_formula(std::string_view text) {
  return trimmed(text).substr(0, 1).find_first_of("=+-@") != none;
}

// The bytes of the mark that stands here between groups of digits, or 0.
std::size_t grouping_at(std::string_view rest, char decimal_mark) {
  for (const std::string_view mark :
       {decimal_mark == '.' ? "," : ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99"}) {
    if (!rest.starts_with(mark)) continue;
    const std::string_view group = rest.substr(mark.size());
    return std::min(group.find_first_not_of(digits), group.size()) == 3 ? mark.size() : 0;
  }
  return 0;
}

}  // namespace

std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  if (looks_like_formula(cell)) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\" ") == none) return cell;
  std::string quoted(1, '"');
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string_view text_in(std::string_view cell) {
  return cell.starts_with('\'') && looks_like_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

std::optional<char> decimal_mark_of(std::string_view cell) {
  const std::size_t first = cell.find_first_of(".,");
  const std::size_t last = cell.find_last_of(".,");
  if (first == none) return std::nullopt;
  if (cell[first] != cell[last]) return cell[last];
  if (first != last) return cell[last] == '.' ? ',' : '.';
  const bool may_group = first >= 1 && first <= 3 && cell[0] != '0' && cell.size() == first + 4 &&
                         cell.find_first_not_of(digits, first + 1) == none;
  return may_group ? std::nullopt : std::optional(cell[first]);
}

double number_in(std::string_view cell, std::optional<char> usual_mark) {
  std::string_view rest = trimmed(cell);
  const bool is_percentage = rest.ends_with('%');
  if (is_percentage) rest = trimmed(rest.substr(0, rest.size() - 1));
  if (rest.starts_with('+')) rest.remove_prefix(1);
  const std::optional<char> own_mark = decimal_mark_of(rest);
  if (!own_mark && !usual_mark && rest.find_first_of(".,") != none)
    throw std::invalid_argument(in_quotes(cell) +
                                " may have decimals or thousands; give it one decimal more, or "
                                "save the file with no marks between thousands");
  const char mark = own_mark.value_or(usual_mark.value_or('.'));

  std::string plain;
  while (!rest.empty()) {
    const std::size_t grouping = grouping_at(rest, mark);
    if (grouping == 0) plain += rest.front() == mark ? '.' : rest.front();
    rest.remove_prefix(std::max<std::size_t>(grouping, 1));
  }
  double number = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
  if (error != std::errc() || end != plain.data() + plain.size())
    throw std::invalid_argument(in_quotes(cell) + " is not a number");
  return is_percentage ? number / 100 : number;
}

}  // namespace ucg::tools
