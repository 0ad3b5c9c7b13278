#include "tools/tune/hot_spots.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "select/rules/json_tree.hpp"
#include "topo/simulated_layout.hpp"

namespace ucg::tune {
namespace {

double seconds_in(const JsonNode* node) {
  if (node == nullptr || node->text() == "null") return 0;
  const std::string_view text = node->text();
  double seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || text.empty() ||
      !std::isfinite(seconds) || seconds < 0)
    node->fail("a time is a number of seconds");
  return seconds;
}

Rank ranks_in(const JsonNode& node) {
  if (node.number() == 0 || node.number() > max_simulated_ranks) node.fail("there is no such job");
  return node.number();
}

HotSpot spot_in(const JsonNode& entry) {
  const JsonNode* nodes = entry.find("nodes");
  const JsonNode& seconds = entry.at("seconds");
  // A call with no time is one of the host's, and counts as a microsecond.
  const double all = seconds.text() == "null"
                         ? 1e-6 * static_cast<double>(entry.at("calls").number())
                         : seconds_in(&seconds);
  return {std::string(entry.at("collective").text()),
          ranks_in(entry.at("ranks")),
          nodes != nullptr ? ranks_in(*nodes) : 0,
          entry.at("min_bytes").number(),
          entry.at("max_bytes").number(),
          std::max(0.0, all - seconds_in(entry.find("late_seconds")))};
}

// The best that it has: the whole job's sizes, or else one rank's.
const JsonNode& entries_of(const JsonNode& report) {
  const JsonNode* job = report.find("job");
  for (const JsonNode* list : {job != nullptr ? job->find("sizes") : nullptr, report.find("time")})
    if (list != nullptr && !list->elements().empty()) return *list;
  return report.at("rows");
}

}  // namespace

HotSpots hot_spots(const std::string& path) {
  constexpr double negligible = 0.02;
  const Source source = Source::read(path);
  const JsonTree tree(source);
  const JsonNode& report = tree.root();
  if (report.at("version").number() != 1) report.fail("this UCG reads version 1 of reports");
  HotSpots hot;
  for (const JsonNode& entry : entries_of(report).elements())
    hot.seconds += hot.spots.emplace_back(spot_in(entry)).seconds;
  if (hot.seconds <= 0) report.fail("the report has no collective that can be tuned");

  std::ranges::stable_sort(hot.spots, std::greater(), &HotSpot::seconds);
  for (double dropped = 0; (dropped += hot.spots.back().seconds) <= negligible * hot.seconds;)
    hot.spots.pop_back();
  return hot;
}

}  // namespace ucg::tune
