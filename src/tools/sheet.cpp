#include "tools/sheet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "tools/csv.hpp"
#include "util/printable.hpp"

namespace ucg::tools {
namespace {

using Json = nlohmann::ordered_json;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

std::string as_text(const Field& field) {
  return std::visit(
      Overloaded{[](std::monostate /*none*/) { return std::string("-"); },
                 [&](double number) { return fmt::format("{:.{}f}", number, field.decimals); },
                 [](const std::string& text) { return printable(text); },
                 [](const auto& other) { return fmt::to_string(other); }},
      field.value);
}

std::string as_csv(const Field& field) {
  return std::visit(Overloaded{[](std::monostate /*none*/) { return std::string(); },
                               [](double number) { return fmt::format("{:.6g}", number); },
                               [](const std::string& text) { return csv_cell(text); },
                               [](const auto& other) { return fmt::to_string(other); }},
                    field.value);
}

Json as_json(const Fields& fields) {
  Json object = Json::object();
  for (const Field& field : fields) {
    object[std::string(field.name)] =
        std::visit(Overloaded{[](std::monostate /*none*/) { return Json(); },
                              [](const auto& other) { return Json(other); }},
                   field.value);
  }
  return object;
}

std::string aligned(const Field& field, std::string_view text) {
  const std::size_t width = std::max(field.width, field.name.size());
  return std::holds_alternative<std::string>(field.value) ? fmt::format("{:<{}}", text, width)
                                                          : fmt::format("{:>{}}", text, width);
}

template <class Show>
void print_line(const Fields& fields, std::string_view separator, Show show) {
  std::vector<std::string> cells;
  for (const Field& field : fields) cells.emplace_back(show(field));
  std::string line = fmt::to_string(fmt::join(cells, separator));
  line.erase(line.find_last_not_of(' ') + 1);
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

}  // namespace

Sheet::Sheet(Format format, Fields facts) : format_(format), facts_(std::move(facts)) {
  if (format_ != Format::table) return;
  print_line(facts_, ", ",
             [](const Field& f) { return fmt::format("{}: {}", f.name, as_text(f)); });
  fmt::print("\n");
}

void Sheet::add(const Fields& row) {
  if (format_ == Format::table) {
    if (rows_.empty()) print_line(row, "  ", [](const Field& f) { return aligned(f, f.name); });
    print_line(row, "  ", [](const Field& f) { return aligned(f, as_text(f)); });
  } else if (format_ == Format::csv) {
    if (rows_.empty()) print_line(row, ",", [](const Field& f) { return f.name; });
    print_line(row, ",", as_csv);
  }
  rows_.push_back(row);
}

void Sheet::finish() const {
  if (format_ != Format::json) return;
  Json document = as_json(facts_);
  document["rows"] = Json::array();
  for (const Fields& row : rows_) document["rows"].push_back(as_json(row));
  fmt::print("{}\n", document.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace ucg::tools
