#include "ucg/report/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "util/printable.hpp"

namespace ucg {
namespace {

constexpr std::size_t most_lines = 10;

const Json& field(const Json& object, const char* key) {
  static const Json missing;
  const auto found = object.find(key);
  return found != object.end() ? *found : missing;
}

std::string count_in(const Json& object, const char* key) {
  const Json& count = field(object, key);
  return count.is_null() ? "-" : std::to_string(count.get<std::uint64_t>());
}

std::string seconds_in(const Json& object, const char* key = "seconds") {
  return field(object, key).is_null() ? "-" : fmt::format("{:.6f}", number_in(object, key));
}

std::string percent(double part, double whole) {
  return fmt::format("{:.0f}%", whole > 0 ? 100 * part / whole : 0);
}

std::string late_in(const Json& entry) {
  return percent(number_in(entry, "late_seconds"), number_in(entry, "seconds"));
}

// Nothing if there are no entries.
template <typename Line>
std::string section(const std::string& heading, const Json& entries, Line line_of) {
  if (entries.empty()) return {};
  std::string text = "\n\n" + heading;
  for (std::size_t index = 0; index < std::min(entries.size(), most_lines); ++index)
    text += '\n' + line_of(entries[index]);
  if (entries.size() > most_lines)
    text += fmt::format("\nand {} more", entries.size() - most_lines);
  return text;
}

std::string rows_table(const Json& report) {
  constexpr std::string_view line = "\n{:<21} {:<28} {:>2} {:>6} {:>9} {:>19} {:>10}  {}";
  std::string text = report.contains("rank") ? "what ran on rank " + count_in(report, "rank")
                                             : "what ran on one rank";
  text += fmt::format(line, "collective", "algorithm", "id", "ranks", "calls", "bytes", "seconds",
                      "chosen by");
  for (const Json& row : list_in(report, "rows"))
    text += fmt::format(line, text_in(row, "collective"), text_in(row, "algorithm"),
                        count_in(row, "id"), count_in(row, "ranks"), count_in(row, "calls"),
                        sizes_in(row), seconds_in(row), choice_in(row));
  return text;
}

std::string time_table(const Json& report) {
  static constexpr std::string_view line = "{:<21} {:>6} {:>9} {:>19} {:>10} {:>5}  {}";
  return section(
      "where most of the time went\n" + fmt::format(line, "collective", "ranks", "calls", "bytes",
                                                    "seconds", "late", "communicator"),
      list_in(report, "time"), [](const Json& entry) {
        return fmt::format(line, text_in(entry, "collective"), count_in(entry, "ranks"),
                           count_in(entry, "calls"), sizes_in(entry), seconds_in(entry),
                           late_in(entry), text_in(entry, "communicator"));
      });
}

std::string sizes_table(const Json& job) {
  static constexpr std::string_view line = "{:<21} {:>6} {:>5} {:>9} {:>19} {:>10} {:>5}  {}";
  return section(
      "sizes over all ranks\n" + fmt::format(line, "collective", "ranks", "nodes", "calls", "bytes",
                                             "seconds", "late", "data"),
      list_in(job, "sizes"), [](const Json& entry) {
        return fmt::format(line, text_in(entry, "collective"), count_in(entry, "ranks"),
                           count_in(entry, "nodes"), count_in(entry, "calls"), sizes_in(entry),
                           seconds_in(entry), late_in(entry), data_in(entry));
      });
}

std::string comparison_table(const Json& job) {
  static constexpr std::string_view line = "{:<21} {:>6} {:>19} {:>11} {:>11} {:>10} {:>10}";
  Json compared = Json::array();
  for (const Json& entry : list_in(job, "sizes"))
    if (entry.contains("saved_seconds")) compared.push_back(entry);
  const auto microseconds = [](const Json& entry, const char* key) {
    return fmt::format("{:.2f}", 1e6 * number_in(entry, key));
  };
  return section("beside the host\n" + fmt::format(line, "collective", "ranks", "bytes", "ucg_us",
                                                   "host_us", "saved_s", "+/-"),
                 compared, [&](const Json& entry) {
                   return fmt::format(line, text_in(entry, "collective"), count_in(entry, "ranks"),
                                      sizes_in(entry), microseconds(entry, "ucg_seconds_a_call"),
                                      microseconds(entry, "host_seconds_a_call"),
                                      seconds_in(entry, "saved_seconds"),
                                      seconds_in(entry, "uncertainty_seconds"));
                 });
}

}  // namespace

std::string text_in(const Json& object, const char* key) {
  const Json& text = field(object, key);
  return text.is_null() ? "" : printable(text.get<std::string>());
}

double number_in(const Json& object, const char* key) {
  const Json& number = field(object, key);
  return number.is_null() ? 0 : number.get<double>();
}

const Json& list_in(const Json& object, const char* key) {
  const Json& list = field(object, key);
  if (!list.is_null()) list.get_ref<const Json::array_t&>();
  return list;
}

std::string sizes_in(const Json& entry) {
  return count_in(entry, "min_bytes") + '-' + count_in(entry, "max_bytes");
}

std::string data_in(const Json& entry) {
  const std::string op = text_in(entry, "op");
  return text_in(entry, "type") + (op.empty() ? "" : ' ' + op) +
         (field(entry, "packed") == true ? ", packed" : "");
}

std::string choice_in(const Json& row) {
  std::string text = text_in(row, "chosen_by");
  if (const std::string why = text_in(row, "why"); !why.empty()) return text + ": " + why;
  if (const std::string rule = text_in(row, "rule"); !rule.empty()) text += " at " + rule;
  const Json& fallbacks = list_in(row, "fallbacks");
  if (fallbacks.empty()) return text;
  return printable(fmt::format("{}: asked for {}, but {}", text, text_in(row, "asked"),
                               fmt::join(fallbacks.get<std::vector<std::string>>(), ", ")));
}

std::vector<std::string> describe_job(const Json& report) {
  const Json& job = field(report, "job");
  if (job.is_null()) return {};
  const Json& hosts = list_in(job, "hosts");
  const std::string mpi = text_in(job, "mpi");
  const double seconds = number_in(job, "seconds");
  const double in_collectives = number_in(job, "collective_seconds");
  std::vector<std::string> lines = {
      fmt::format("{}, job {}: {} ranks on {}, UCG {}{}", text_in(job, "program"),
                  text_in(job, "id"), count_in(job, "ranks"),
                  hosts.size() == 1 ? printable(hosts[0].get<std::string>())
                                    : fmt::format("{} hosts", hosts.size()),
                  text_in(job, "ucg"), mpi.empty() ? "" : " under " + mpi),
      fmt::format("It ran for {:.3f} s, and a rank spent {:.3f} s ({}) in collectives.", seconds,
                  in_collectives, percent(in_collectives, seconds))};
  if (job.contains("saved_seconds")) {
    const double saved = number_in(job, "saved_seconds");
    lines.push_back(fmt::format("Against the host, UCG {} {:.6f} s, give or take {:.6f}.",
                                saved < 0 ? "loses" : "saves", std::abs(saved),
                                number_in(job, "uncertainty_seconds")));
  }
  if (field(report, "complete") == false) lines.emplace_back("The job had not ended.");
  if (field(job, "counted_ranks") != field(job, "ranks"))
    lines.emplace_back("These figures are of one rank alone.");
  return lines;
}

std::string table_of(const Json& report) {
  const Json& job = field(report, "job");
  std::string text = rows_table(report) + time_table(report);
  if (!job.is_null()) text += fmt::format("\n\nthe job\n{}", fmt::join(describe_job(report), "\n"));
  text += section("ranks that held others up", list_in(job, "late"), [](const Json& late) {
    return fmt::format("rank {} on {}: {:.3f} s", count_in(late, "rank"), text_in(late, "host"),
                       number_in(late, "seconds"));
  });
  text += sizes_table(job) + comparison_table(job);
  text += section("rules that never fired", list_in(job, "unused_rules"), [](const Json& rule) {
    return fmt::format("{}: {} by {}", text_in(rule, "rule"), text_in(rule, "collective"),
                       text_in(rule, "algorithm"));
  });
  const Json& advice = list_in(report, "advice");
  if (!advice.empty()) text += "\n\nwhat to try next";
  for (const Json& sentence : advice) text += "\n- " + printable(sentence.get<std::string>());
  return text;
}

}  // namespace ucg
