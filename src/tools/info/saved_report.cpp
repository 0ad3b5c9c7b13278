// ucg_info --report: a saved report as a table, or as a page.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <system_error>

#include "tools/info/commands.hpp"
#include "tools/info/report_page.hpp"
#include "util/files.hpp"

namespace ucg::info {
namespace {

Json read_report(const std::string& path) {
  constexpr std::uintmax_t most_bytes = 64 << 20U;
  std::ifstream file(path);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a folder");
  if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > most_bytes)
    throw std::runtime_error(path + " is larger than the limit of 64 MiB");
  const auto stay_shallow = [&path](int depth, Json::parse_event_t, const Json&) {
    if (depth > 32) throw std::runtime_error(path + " is nested deeper than the limit of 32");
    return true;
  };
  Json report = Json::parse(file, stay_shallow, true, true);
  if (!report.contains("rows") || !report.contains("version"))
    throw std::runtime_error(path + " is no report of UCG's: it lacks 'version' or 'rows'");
  if (report["version"] != report_version)
    throw std::runtime_error(fmt::format("{}: this UCG reads version {} of reports, not {:.20}",
                                         path, report_version, report["version"].dump()));
  return report;
}

}  // namespace

void show_report(const std::string& path, const std::optional<std::string>& page) try {
  const Json report = read_report(path);
  if (!page) {
    fmt::print("{}\n", table_of(report));
  } else if (page->empty()) {
    fmt::print("{}", page_of(report));
  } else {
    if (std::error_code missing; std::filesystem::equivalent(path, *page, missing))
      throw std::runtime_error("--html names the report itself");
    const std::string news = ResultFile(*page).write(page_of(report));
    if (!news.empty()) fmt::print(stderr, "ucg_info: {}\n", news);
  }
} catch (const Json::exception& error) {
  const std::string_view cause = error.what();
  throw std::runtime_error(fmt::format("{}: {:.300}", path, cause.substr(cause.find("] ") + 2)));
}

}  // namespace ucg::info
