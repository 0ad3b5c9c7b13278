#include "tools/info/report_page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

#include "util/printable.hpp"

namespace ucg::info {
namespace {

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>UCG report</title><style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em;
       color: #1c2430; background: #fff; overflow-wrap: anywhere }
h2 { margin: 1.8em 0 .3em } p { margin: .3em 0 }
table { border-collapse: collapse; width: 100% }
th, td { padding: .2em .8em .2em 0; text-align: left; border-bottom: 1px solid #e3e7ec }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.chart { width: 32% }
i { display: inline-block; height: .9em; vertical-align: -.1em } p i { width: .9em }
.first { background: #2b6cb0 } .second { background: #e8973a }
</style></head><body><h1>UCG report</h1>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text)
    html += std::string_view("<>&\"'").find(letter) != std::string_view::npos
                ? fmt::format("&#{};", static_cast<int>(letter))
                : std::string(1, letter);
  return html;
}

std::string count(const Json& entry, const char* key) {
  return fmt::format("{:.0f}", number_in(entry, key));
}

std::string time(double seconds) {
  const double size = std::abs(seconds);
  if (size >= 0.1 || size == 0) return fmt::format("{:.2f} s", seconds);
  return size >= 1e-4 ? fmt::format("{:.2f} ms", 1e3 * seconds)
                      : fmt::format("{:.2f} µs", 1e6 * seconds);
}

// A table whose last column may be a bar of two parts.
class Chart {
 public:
  // A heading that begins with a blank is that of a number.
  Chart(std::string title, std::vector<std::string> headings, std::string first = {},
        std::string second = {})
      : title_(std::move(title)),
        headings_(std::move(headings)),
        first_(std::move(first)),
        second_(std::move(second)) {}

  void add(std::vector<std::string> cells, double first = 0, double second = 0) {
    rows_.push_back({std::move(cells), std::max(first, 0.0), std::max(second, 0.0)});
  }

  std::string html() const {
    if (rows_.empty()) return {};
    double longest = 0;
    for (const Row& row : rows_) longest = std::max(longest, row.first + row.second);
    std::string text = fmt::format("<h2>{}</h2>\n", escaped(title_));
    if (!second_.empty())
      text += fmt::format(R"(<p><i class="first"></i> {} &emsp;<i class="second"></i> {}</p>)",
                          first_, second_);
    text += "<table><tr>" + cells("th", headings_) + "</tr>\n";
    for (const Row& row : rows_) {
      text += "<tr>" + cells("td", row.cells);
      if (longest > 0)
        text += fmt::format(R"(<td class="chart"><i class="first" style="width:{:.1f}%"></i>)"
                            R"(<i class="second" style="width:{:.1f}%"></i></td>)",
                            99 * row.first / longest, 99 * row.second / longest);
      text += "</tr>\n";
    }
    return text + "</table>\n";
  }

 private:
  struct Row {
    std::vector<std::string> cells;
    double first, second;
  };

  std::string cells(const char* tag, const std::vector<std::string>& texts) const {
    std::string html;
    for (std::size_t column = 0; column < texts.size(); ++column)
      html += fmt::format("<{0}{1}>{2}</{0}>", tag,
                          headings_[column].starts_with(' ') ? R"( class="number")" : "",
                          escaped(texts[column]));
    return html;
  }

  std::string title_;
  std::vector<std::string> headings_;
  std::string first_, second_;
  std::vector<Row> rows_;
};

void add_time(Chart& chart, std::vector<std::string> cells, const Json& entry) {
  const double seconds = number_in(entry, "seconds");
  const double late = number_in(entry, "late_seconds");
  cells.insert(cells.end(),
               {count(entry, "ranks"), count(entry, "calls"), sizes_in(entry), time(seconds)});
  chart.add(std::move(cells), seconds - late, late);
}

std::string histograms(const Json& job) {
  std::map<std::string, std::multimap<double, const Json*>> by_collective;
  for (const Json& entry : list_in(job, "sizes"))
    by_collective[text_in(entry, "collective")].emplace(number_in(entry, "min_bytes"), &entry);
  std::string html;
  for (const auto& [collective, entries] : by_collective) {
    Chart chart("Sizes of " + collective + " over all ranks",
                {"Data", " Ranks", " Calls", " Bytes", " Time"}, "moving data",
                "waiting for late ranks");
    for (const auto& [size, entry] : entries) add_time(chart, {data_in(*entry)}, *entry);
    html += chart.html();
  }
  return html;
}

std::string comparison(const Json& job) {
  Chart chart("Beside the host", {"Collective", " Ranks", " Bytes", " UCG", " Host", " Saved"},
              "UCG saves", "the host saves");
  for (const Json& entry : list_in(job, "sizes")) {
    if (!entry.contains("saved_seconds")) continue;
    const double saved = number_in(entry, "saved_seconds");
    chart.add({text_in(entry, "collective"), count(entry, "ranks"), sizes_in(entry),
               time(number_in(entry, "ucg_seconds_a_call")),
               time(number_in(entry, "host_seconds_a_call")),
               time(saved) + " ± " + time(number_in(entry, "uncertainty_seconds"))},
              saved, -saved);
  }
  return chart.html();
}

}  // namespace

std::string page_of(const Json& report) {
  const Json job = report.value("job", Json());
  std::string html = head;
  for (const std::string& line : describe_job(report)) html += "<p>" + escaped(line) + "</p>\n";
  if (!list_in(report, "advice").empty()) html += "<h2>What to try next</h2>\n";
  for (const Json& sentence : list_in(report, "advice"))
    html += "<p>" + escaped(printable(sentence.get<std::string>())) + "</p>\n";

  Chart late("Ranks that held others up", {" Rank", "Host", " Time"});
  for (const Json& rank : list_in(job, "late"))
    late.add({count(rank, "rank"), text_in(rank, "host"), time(number_in(rank, "seconds"))}, 0,
             number_in(rank, "seconds"));
  Chart spent("Where this rank's time went",
              {"Collective", "Communicator", " Ranks", " Calls", " Bytes", " Time"}, "moving data",
              "waiting for late ranks");
  for (const Json& entry : list_in(report, "time"))
    add_time(spent, {text_in(entry, "collective"), text_in(entry, "communicator")}, entry);
  Chart ran("What ran on this rank",
            {"Collective", "Algorithm", "Chosen by", " Ranks", " Calls", " Bytes", " Time"});
  for (const Json& row : list_in(report, "rows"))
    add_time(ran, {text_in(row, "collective"), text_in(row, "algorithm"), choice_in(row)}, row);
  Chart unused("Rules that never fired", {"Rule", "Collective", "Algorithm"});
  for (const Json& rule : list_in(job, "unused_rules"))
    unused.add({text_in(rule, "rule"), text_in(rule, "collective"), text_in(rule, "algorithm")});
  return html + late.html() + comparison(job) + spent.html() + histograms(job) + ran.html() +
         unused.html() + "</body></html>\n";
}

}  // namespace ucg::info
