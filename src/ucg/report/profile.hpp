// Where the time went, by communicator, collective and size, and what that suggests.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "select/select.hpp"

namespace ucg {

// Whole nanoseconds: times are added up inside the program's calls, where floating point could
// trap, or set the program's exception flags.
using Seconds = std::chrono::nanoseconds;

// Rounded; 0 of no time.
inline std::int64_t percent(Seconds part, Seconds whole) {
  return whole > Seconds(0)
             ? static_cast<std::int64_t>((__int128_t{100} * part.count() + whole.count() / 2) /
                                         whole.count())
             : 0;
}

struct Stats {
  std::uint64_t calls = 0, min_bytes = UINT64_MAX, max_bytes = 0, total_bytes = 0;
  Seconds time{0};
  Seconds late{0};  // the part spent waiting for ranks that had not arrived

  void add(std::uint64_t bytes, Seconds took = {}, Seconds waited = {}) {
    ++calls;
    min_bytes = std::min(min_bytes, bytes);
    max_bytes = std::max(max_bytes, bytes);
    total_bytes += bytes;
    time += took;
    late += waited;
  }
};

// The longest stretch of a call in which no data moved.
class Stall {
 public:
  // For each turn of a wait. `activity` grows when data moves.
  void observe(std::uint64_t activity) {
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(activity_, activity) != activity) since_ = now;
    longest_ = std::max<Seconds>(longest_, now - since_);
  }
  Seconds longest() const { return longest_; }

 private:
  std::uint64_t activity_ = UINT64_MAX;
  std::chrono::steady_clock::time_point since_;
  Seconds longest_{0};
};

class Profile {
 public:
  // For all communicators of one name and size.
  struct Page {
    Stats& stats_of(const Call& call);

    std::map<std::pair<Collective, unsigned>, Stats> by_size_class;
    bool oversubscribed = false, unbound = false;
  };

  struct Entry {
    std::string communicator;
    Rank ranks;
    Collective collective;
    Stats stats;
  };

  // It stays where it is for as long as the profile lasts.
  Page& page(const std::string& communicator, const Layout& layout);

  // The longest time first.
  std::vector<Entry> entries() const;
  // On waiting and placement.
  std::vector<std::string> advice() const;

 private:
  std::map<std::pair<std::string, Rank>, Page> pages_;
};

}  // namespace ucg
