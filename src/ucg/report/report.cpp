#include "ucg/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <fstream>

#include "ucg/report/document.hpp"
#include "ucg/report/file_name.hpp"
#include "ucg/report/table.hpp"
#include "ucg/wireup/peer_table.hpp"
#include "util/log.hpp"

namespace ucg {
namespace {

using namespace std::chrono_literals;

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

bool is_table(const std::string& name) { return name == "stderr" || name == "stdout"; }

std::string text_of(const Json& document) {
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

ResultFile::Others treatment_of_others() {
  return is_spawned() ? ResultFile::Others::leave : ResultFile::Others::move;
}

void append(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path, std::ios::app) << text << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

}  // namespace

Report::Report(const Settings& settings, const PeerTable& peers, std::string library)
    : settings_(settings), peers_(peers), library_(std::move(library)) {
  if (!settings.trace.empty()) trace_.emplace(peers.launcher_size());
}

void Report::add(const Record& record, TimePoint began, TimePoint ended, Seconds late) {
  record.row->add(record.sample.bytes, ended - began, late);
  add_details(record, began, ended, late, &Stats::on_ucg);
}

void Report::time_host_call(const Record& record, TimePoint began, TimePoint ended) {
  record.row->time += ended - began;
  add_details(record, began, ended, 0s, &Stats::on_host);
}

void Report::add_details(const Record& record, TimePoint began, TimePoint ended, Seconds late,
                         Moments Stats::* side) {
  if (!record.sample.in_background) add_busy_time(began, ended);
  if (record.page != nullptr) {
    Stats& bar = profile_.add(*record.page, record.sample, ended - began, late);
    if (record.compared != nullptr)
      for (Stats* stats : {record.compared, &bar}) (stats->*side).add(ended - began);
    if (trace_)
      trace_->add({began, ended - began, late, 0, record.sample, peers_.launcher_rank()},
                  record.algorithm, record.page->name);
  }
  save_if_due(ended);
}

// A host that waits for a request spends the short times between two polls on it too.
void Report::add_busy_time(TimePoint from, TimePoint to) {
  constexpr auto longest_gap = 10us;
  if (to <= busy_until_) return;
  busy_ += to - (from < busy_until_ + longest_gap ? busy_until_ : from);
  busy_until_ = to;
}

std::unique_ptr<Summary> Report::summary() const {
  if (summary_) return std::make_unique<Summary>(*summary_);
  auto own = std::make_unique<Summary>();
  own->longest_run = std::chrono::steady_clock::now() - began_;
  own->in_collectives = busy_;
  if (lateness_.total() >= 1ms) own->late.assign({{peers_.launcher_rank(), lateness_.total()}});
  own->set_histogram(profile_.histogram());
  own->used_rules = used_rules_;
  return own;
}

void Report::save(const std::string& path, const std::string& text) {
  if (!file_) file_.emplace(path, treatment_of_others());
  if (const std::string news = file_->write(text); !news.empty())
    say("UCX_BUILTIN_REPORT: " + news);
}

void Report::save_so_far(TimePoint now) {
  if (std::ranges::all_of(rows_, [](const auto& row) { return row.second.calls == 0; })) return;
  next_save_ = TimePoint::max();
  const std::optional<std::string> name = report_name(settings_.report, peers_.launcher_rank());
  if (!name || name->empty() || is_table(*name) || is_stream(*name)) return;
  const OwnFloatingPoint own;
  try {
    save(*name, text_of(Document(*this).json(false)));
  } catch (const std::runtime_error&) {
    return;  // the last attempt will say why
  }
  const TimePoint saved = std::chrono::steady_clock::now();
  lateness_.excuse(now, saved);
  next_save_ = saved + std::max<Seconds>(std::clamp<Seconds>((now - began_) / 4, 250ms, 1min),
                                         200 * (saved - now));
}

void Report::write(bool is_complete) {
  const OwnFloatingPoint own;
  if (is_complete && trace_) write_trace();
  const std::optional<std::string> name = report_name(settings_.report, peers_.launcher_rank());
  // A job that has failed may go on to its end, or to several attempts at one.
  if (!name || name->empty() || (!is_complete && std::exchange(has_printed_, true))) return;
  const Json document = Document(*this).json(is_complete);
  if (is_table(*name)) {
    print(name == "stderr" ? stderr : stdout, table_of(document));
    return;
  }
  try {
    is_stream(*name) ? append(*name, text_of(document)) : save(*name, text_of(document));
  } catch (const std::runtime_error& error) {
    say(fmt::format("UCX_BUILTIN_REPORT: {}. Here is the table instead", error.what()));
    print(stderr, table_of(document));
  }
}

void Report::write_trace() const {
  const std::optional<std::string> name = report_name(settings_.trace, peers_.launcher_rank());
  if (!name || !trace_) return;
  const std::vector<std::string> hosts = peers_.hosts_by_launcher_rank();
  const std::string text = Trace::json(timeline_.value_or(trace_->events()), [&](Rank rank) {
    return rank < hosts.size() ? hosts[rank] : "";
  });
  try {
    if (is_stream(*name))
      append(*name, text);
    else if (const std::string news = ResultFile(*name, treatment_of_others()).write(text);
             !news.empty())
      say("UCX_BUILTIN_TRACE: " + news);
  } catch (const std::runtime_error& error) {
    say(fmt::format("UCX_BUILTIN_TRACE: {}", error.what()));
  }
}

}  // namespace ucg
