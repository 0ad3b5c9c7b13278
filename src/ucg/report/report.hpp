// What ran, how often, and why, for UCX_BUILTIN_REPORT.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ucg/report/profile.hpp"

namespace ucg {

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

  // It stays where it is for as long as the report lasts.
  Stats& row(const Key& key) { return rows_[key]; }
  Profile& profile() { return profile_; }

  // `destination` is Settings::report. A failure is reported, but is no error for the job.
  void write(const std::string& destination, Rank launcher_rank) const;

 private:
  std::vector<std::string> advice() const;
  std::string table(Rank launcher_rank) const;
  std::string json() const;

  std::map<Key, Stats> rows_;
  Profile profile_;
};

}  // namespace ucg
