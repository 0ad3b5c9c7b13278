#include "tools/tune/hot_spots.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "select/rules/json_tree.hpp"

namespace ucg::tune {
namespace {

// The host's rows have no time, so each of their calls counts as a microsecond.
double seconds_in(const JsonNode& row) {
  const JsonNode& node = row.at("seconds");
  const std::string_view text = node.text();
  if (text == "null") return 1e-6 * static_cast<double>(row.at("calls").number());
  double seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || text.empty())
    node.fail("'seconds' is a number");
  return seconds;
}

}  // namespace

HotSpots hot_spots(const std::string& path, const std::function<bool(Collective)>& can_tune) {
  const Source source = Source::read(path);
  const JsonTree tree(source);
  const JsonNode& report = tree.root();
  if (report.at("version").number() != 1) report.fail("this UCG reads version 1 of reports");
  std::array<double, collective_count> seconds{};
  HotSpots hot;
  double left = 0;
  for (const JsonNode& row : report.at("rows").elements()) {
    const std::optional<Collective> collective = find_collective(row.at("collective").text());
    if (!collective || !can_tune(*collective)) continue;
    const std::size_t index = index_of(*collective);
    seconds[index] += seconds_in(row);
    left += seconds_in(row);
    hot.largest[index] = std::max(hot.largest[index], row.at("max_bytes").number());
  }
  if (left <= 0) report.fail("the report has no collective that can be tuned");

  auto by_time = all_collectives;
  std::ranges::stable_sort(by_time, std::greater(),
                           [&](Collective each) { return seconds[index_of(each)]; });
  const double tenth = left / 10;
  for (const Collective collective : by_time) {
    if (left <= tenth) break;
    left -= seconds[index_of(collective)];
    hot.collectives.push_back(collective);
  }
  return hot;
}

}  // namespace ucg::tune
