#include "ucg/report.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "ucg/log.hpp"

namespace ucg {
namespace {

constexpr int format_version = 1;

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string remark(const Report::Key& key) {
  if (!key.why.empty()) return ": " + key.why;
  std::string rule = key.rule.empty() ? "" : " at " + key.rule;
  if (key.fallbacks.empty()) return rule;
  return fmt::format("{}: asked for {}, but {}", rule, key.asked, fmt::join(key.fallbacks, ", "));
}

}  // namespace

std::string Report::table(Rank launcher_rank) const {
  constexpr std::string_view line = "\n{:<21} {:<28} {:>2} {:>6} {:>9} {:>19} {:>10}  {}{}";
  std::string text = fmt::format("what ran on rank {}", launcher_rank);
  text += fmt::format(line, "collective", "algorithm", "id", "ranks", "calls", "bytes", "seconds",
                      "chosen by", "");
  for (const auto& [key, tally] : rows_) {
    if (tally.calls == 0) continue;
    text +=
        fmt::format(line, key.collective, key.algorithm, key.id != 0 ? std::to_string(key.id) : "-",
                    key.ranks, tally.calls, fmt::format("{}-{}", tally.min_bytes, tally.max_bytes),
                    key.algorithm == "host" ? "-" : fmt::format("{:.6f}", tally.time.count()),
                    key.chosen_by, remark(key));
  }
  return text;
}

std::string Report::json() const {
  Json rows = Json::array();
  for (const auto& [key, tally] : rows_) {
    if (tally.calls == 0) continue;
    rows.push_back({{"collective", key.collective},
                    {"algorithm", key.algorithm},
                    {"id", key.id != 0 ? Json(key.id) : Json()},
                    {"ranks", key.ranks},
                    {"calls", tally.calls},
                    {"min_bytes", tally.min_bytes},
                    {"max_bytes", tally.max_bytes},
                    {"total_bytes", tally.total_bytes},
                    {"seconds", key.algorithm == "host" ? Json() : Json(tally.time.count())},
                    {"chosen_by", key.chosen_by},
                    {"rule", or_null(key.rule)},
                    {"asked", or_null(key.asked)},
                    {"fallbacks", key.fallbacks},
                    {"why", or_null(key.why)}});
  }
  return Json{{"version", format_version}, {"rows", rows}}.dump(1, ' ', false,
                                                                Json::error_handler_t::replace);
}

void Report::write(const std::string& destination, Rank launcher_rank) const {
  std::string path = destination;
  for (std::size_t at = 0; (at = path.find("%r", at)) != std::string::npos;)
    path.replace(at, 2, std::to_string(launcher_rank));
  if (path == destination && launcher_rank != 0) return;
  if (destination == "stderr") {
    say(table(launcher_rank));
    return;
  }

  std::ofstream file(path);
  file << json() << '\n';
  file.close();
  if (file) return;
  const std::string cause = std::strerror(errno);
  say(fmt::format("cannot write UCX_BUILTIN_REPORT={}: {}. Here is {}", path, cause,
                  table(launcher_rank)));
}

}  // namespace ucg
