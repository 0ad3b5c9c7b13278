// What ran, how often, and why, for UCX_BUILTIN_REPORT.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "topo/layout.hpp"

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

  struct Tally {
    std::uint64_t calls = 0, min_bytes = UINT64_MAX, max_bytes = 0, total_bytes = 0;
    std::chrono::duration<double> time{0};

    void add(std::uint64_t bytes, std::chrono::duration<double> took = {}) {
      ++calls;
      min_bytes = std::min(min_bytes, bytes);
      max_bytes = std::max(max_bytes, bytes);
      total_bytes += bytes;
      time += took;
    }
  };

  // It stays where it is for as long as the report lasts.
  Tally& row(const Key& key) { return rows_[key]; }

  // `destination` is the variable's value. A failure is reported, but is no error for the job.
  void write(const std::string& destination, Rank launcher_rank) const;

 private:
  std::string table(Rank launcher_rank) const;
  std::string json() const;

  std::map<Key, Tally> rows_;
};

}  // namespace ucg
