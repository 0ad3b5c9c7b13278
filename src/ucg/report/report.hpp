// What ran, how often, why and for how long: for UCX_BUILTIN_REPORT, COMPARE and TRACE.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ucg/config/settings.hpp"
#include "ucg/report/lateness.hpp"
#include "ucg/report/summary.hpp"
#include "ucg/report/trace.hpp"
#include "util/files.hpp"

namespace ucg {

class PeerTable;

class Report {
 public:
  struct Key {
    std::string collective;
    Rank ranks = 0;
    std::string algorithm;
    unsigned id = 0;  // 0: none
    std::string chosen_by;
    std::string rule;   // its file and line
    std::string asked;  // if there are fallbacks
    std::vector<std::string> fallbacks;
    std::string why;  // if the caller chose the host

    auto operator<=>(const Key&) const = default;
  };

  // One call, and where it counts.
  struct Record {
    Sample sample;
    const char* algorithm;
    Stats* row;
    Stats* compared;      // UCG's row, if the call is one of those that take turns with the host
    Profile::Page* page;  // null if the group is unknown
  };

  // `library` names the caller's own, and may be empty.
  Report(const Settings& settings, const PeerTable& peers, std::string library);

  // It stays where it is for as long as the report lasts.
  Stats& row(const Key& key) { return rows_[key]; }
  Profile& profile() { return profile_; }
  Lateness& lateness() { return lateness_; }
  void note_use_of(const Rule& rule) {
    if (const std::size_t index = &rule - settings_.policy.rules->data(); index < most_rules)
      used_rules_.set(index);
  }

  void add(const Record& record, TimePoint began, TimePoint ended, Seconds late);
  // These two are for a call that the host runs. The second is only for one that has been timed.
  static void count_host_call(const Record& record) { record.row->add(record.sample.bytes); }
  void time_host_call(const Record& record, TimePoint began, TimePoint ended);
  // For any stretch that the program spends on collectives. They may overlap.
  void add_busy_time(TimePoint from, TimePoint to);

  // Of this rank alone, until the job's replace them.
  std::unique_ptr<Summary> summary() const;
  void set_summary(std::unique_ptr<Summary> summary) { summary_ = std::move(summary); }
  Trace* trace() { return trace_ ? &*trace_ : nullptr; }
  void set_timeline(std::vector<Trace::Event> events) { timeline_ = std::move(events); }

  // A failure is reported, but is no error for the job.
  void write(bool is_complete);
  // Now and then, so that a job which is killed leaves a file.
  void save_if_due(TimePoint now) {
    if (now >= next_save_) save_so_far(now);
  }

 private:
  friend class Document;

  void add_details(const Record& record, TimePoint began, TimePoint ended, Seconds late,
                   Moments Stats::* side);
  void save_so_far(TimePoint now);
  void save(const std::string& path, const std::string& text);
  void write_trace() const;

  const Settings& settings_;
  const PeerTable& peers_;
  const std::string library_;
  const TimePoint began_ = std::chrono::steady_clock::now();

  std::map<Key, Stats> rows_;
  Profile profile_;
  Lateness lateness_;
  std::bitset<most_rules> used_rules_;
  Seconds busy_{0};
  TimePoint busy_until_;
  std::optional<Trace> trace_;

  std::unique_ptr<Summary> summary_;
  std::optional<std::vector<Trace::Event>> timeline_;
  std::optional<ResultFile> file_;
  TimePoint next_save_;
  bool has_printed_ = false;
};

}  // namespace ucg
