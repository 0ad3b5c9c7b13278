#include "ucg/report/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <ranges>

#include "ucg/report/file_name.hpp"
#include "util/files.hpp"
#include "util/log.hpp"
#include "util/printable.hpp"

namespace ucg {
namespace {

constexpr int format_version = 1;

using Json = nlohmann::ordered_json;

double in_seconds(Seconds time) { return std::chrono::duration<double>(time).count(); }

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string remark(const Report::Key& key) {
  if (!key.why.empty()) return ": " + key.why;
  std::string rule = key.rule.empty() ? "" : " at " + key.rule;
  if (key.fallbacks.empty()) return rule;
  return fmt::format("{}: asked for {}, but {}", rule, key.asked, fmt::join(key.fallbacks, ", "));
}

std::string sizes_of(const Stats& stats) {
  return fmt::format("{}-{}", stats.min_bytes, stats.max_bytes);
}

std::string time_table(const Profile& profile) {
  constexpr std::string_view line = "\n{:<21} {:<24.24} {:>6} {:>9} {:>19} {:>10} {:>5}";
  constexpr std::size_t most_lines = 10;
  const std::vector<Profile::Entry> entries = profile.entries();
  if (entries.empty()) return {};
  std::string text = "\n\nwhere most of the time went";
  text +=
      fmt::format(line, "collective", "communicator", "ranks", "calls", "bytes", "seconds", "late");
  for (const auto& [communicator, ranks, collective, stats] :
       entries | std::views::take(most_lines))
    text += fmt::format(line, traits_of(collective).name, printable(communicator), ranks,
                        stats.calls, sizes_of(stats), fmt::format("{:.6f}", in_seconds(stats.time)),
                        fmt::format("{}%", percent(stats.late, stats.time)));
  return text;
}

// Masks the program's traps, and gives its flags back as they were.
class OwnFloatingPoint {
 public:
  OwnFloatingPoint() {
    std::feholdexcept(&theirs_);
    std::fesetround(FE_TONEAREST);
  }
  OwnFloatingPoint(const OwnFloatingPoint&) = delete;
  OwnFloatingPoint& operator=(const OwnFloatingPoint&) = delete;
  ~OwnFloatingPoint() { std::fesetenv(&theirs_); }

 private:
  std::fenv_t theirs_{};
};

void print(std::FILE* stream, const std::string& table) {
  std::fputs(("UCG: " + table + '\n').c_str(), stream);
  std::fflush(stream);
}

// A pipe, a device, or a file that the process has open, cannot be replaced.
bool is_stream(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_other(path, missing) || path.starts_with("/dev/std") ||
         path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

void save(const std::string& path, const std::string& text) {
  if (is_stream(path)) {
    if (!(std::ofstream(path, std::ios::app) << text << std::flush))
      throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    return;
  }
  const auto others = is_spawned() ? ResultFile::Others::leave : ResultFile::Others::move;
  const std::string news = ResultFile(path, others).write(text);
  if (!news.empty()) say("UCX_BUILTIN_REPORT: " + news);
}

}  // namespace

std::vector<std::string> Report::advice() const {
  std::vector<std::string> advice = profile_.advice();
  const auto busy_time = [](const auto& row) { return row.second.time - row.second.late; };
  const auto longest = std::ranges::max_element(rows_, {}, busy_time);
  if (longest == rows_.end() || longest->second.time == Seconds(0)) return advice;
  const auto& [key, stats] = *longest;
  const std::string subject =
      fmt::format("Apart from waiting, {} by {} took longest", key.collective, key.algorithm);
  const bool can_tune =
      traits_of(find_collective(key.collective).value_or(Collective::alltoallv)).geometry !=
      Geometry::private_counts;
  if (!key.fallbacks.empty())
    advice.push_back(
        fmt::format("{}, as a fallback from {}. Ask for another, or for auto", subject, key.asked));
  else if (key.chosen_by == "variable" || key.chosen_by == "hint")
    advice.push_back(
        fmt::format("{}, and a {} chose it. Compare it with auto", subject, key.chosen_by));
  else if (key.chosen_by == "auto" && key.ranks > 1 && can_tune)
    advice.push_back(fmt::format(
        "{}. Try the rules from: ucg_tune --collectives {} --max-size {} --output job.json",
        subject, key.collective, stats.max_bytes));
  return advice;
}

std::string Report::table(Rank launcher_rank) const {
  constexpr std::string_view line = "\n{:<21} {:<28} {:>2} {:>6} {:>9} {:>19} {:>10}  {}{}";
  std::string text = fmt::format("what ran on rank {}", launcher_rank);
  text += fmt::format(line, "collective", "algorithm", "id", "ranks", "calls", "bytes", "seconds",
                      "chosen by", "");
  for (const auto& [key, stats] : rows_) {
    if (stats.calls == 0) continue;
    text +=
        fmt::format(line, key.collective, key.algorithm, key.id != 0 ? std::to_string(key.id) : "-",
                    key.ranks, stats.calls, sizes_of(stats),
                    key.algorithm == "host" ? "-" : fmt::format("{:.6f}", in_seconds(stats.time)),
                    key.chosen_by, printable(remark(key)));
  }
  text += time_table(profile_);
  const std::vector<std::string> lines = advice();
  if (!lines.empty()) text += "\n\nwhat to try next";
  for (const std::string& sentence : lines) text += "\n- " + printable(sentence);
  return text;
}

std::string Report::json() const {
  Json rows = Json::array();
  for (const auto& [key, stats] : rows_) {
    if (stats.calls == 0) continue;
    rows.push_back({{"collective", key.collective},
                    {"algorithm", key.algorithm},
                    {"id", key.id != 0 ? Json(key.id) : Json()},
                    {"ranks", key.ranks},
                    {"calls", stats.calls},
                    {"min_bytes", stats.min_bytes},
                    {"max_bytes", stats.max_bytes},
                    {"total_bytes", stats.total_bytes},
                    {"seconds", key.algorithm == "host" ? Json() : Json(in_seconds(stats.time))},
                    {"chosen_by", key.chosen_by},
                    {"rule", or_null(key.rule)},
                    {"asked", or_null(key.asked)},
                    {"fallbacks", key.fallbacks},
                    {"why", or_null(key.why)}});
  }
  Json time = Json::array();
  for (const auto& [communicator, ranks, collective, stats] : profile_.entries())
    time.push_back({{"collective", traits_of(collective).name},
                    {"communicator", communicator},
                    {"ranks", ranks},
                    {"calls", stats.calls},
                    {"min_bytes", stats.min_bytes},
                    {"max_bytes", stats.max_bytes},
                    {"seconds", in_seconds(stats.time)},
                    {"late_seconds", in_seconds(stats.late)}});
  const Json all = {
      {"version", format_version}, {"rows", rows}, {"time", time}, {"advice", advice()}};
  return all.dump(1, ' ', false, Json::error_handler_t::replace);
}

void Report::write(const std::string& destination, Rank launcher_rank) const {
  const std::optional<std::string> name = report_name(destination, launcher_rank);
  if (!name) return;
  const OwnFloatingPoint own;
  if (name == "stderr" || name == "stdout") {
    print(name == "stderr" ? stderr : stdout, table(launcher_rank));
    return;
  }
  try {
    save(*name, json() + '\n');
  } catch (const std::runtime_error& error) {
    say(fmt::format("UCX_BUILTIN_REPORT: {}. Here is the table instead", error.what()));
    print(stderr, table(launcher_rank));
  }
}

}  // namespace ucg
