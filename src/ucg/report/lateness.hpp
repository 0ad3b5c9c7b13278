// Which ranks hold the others up.
//
// A rank that has waited tells the one that it awaited for how long. That one counts the time as
// its own fault, except for the part in which it was waiting too. So blame stops at the end of a
// chain, and no two clocks need agree.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "topo/layout.hpp"
#include "ucg/report/stats.hpp"

namespace ucg {

class Lateness {
 public:
  // `call` is any number that all of its members share.
  void note_end(std::uint64_t call, TimePoint now) { ends_[calls_++ % ends_.size()] = {call, now}; }
  void excuse(TimePoint from, TimePoint to) { account_for(from, to); }
  void blame(std::uint64_t call, Seconds waited, TimePoint now);

  Seconds total() const { return total_; }

 private:
  // Returns how much of it is new.
  Seconds account_for(TimePoint from, TimePoint to);

  std::array<std::pair<std::uint64_t, TimePoint>, 1024> ends_{};  // the latest, in a ring
  std::size_t calls_ = 0;
  std::map<TimePoint, TimePoint> accounted_;  // the latest stretches, which do not overlap
  Seconds total_{0};
};

// The stretches of one call in which no data moved.
class Stall {
 public:
  struct Peers {
    std::function<std::vector<Rank>()> awaited;
    std::function<void(Rank, Seconds)> blame;  // for all that this call has waited for it
    Lateness& own;
  };

  void begin(TimePoint now, bool has_waited);
  // For each turn of a wait. `progress` changes when data moves. Returns whether to call `sample`.
  bool observe(std::uint64_t progress, TimePoint now, Seconds forecast);
  void sample(TimePoint now, const Peers& peers);
  // At the call's end. Returns the same.
  bool end(TimePoint now);

  Seconds longest() const { return longest_; }

 private:
  std::uint64_t progress_ = 0;
  bool is_observed_ = false, has_waited_ = false, has_moved_ = false;
  TimePoint since_, sampled_;
  Seconds longest_{0};
  std::vector<Rank> awaited_;  // at the latest sample of this stretch, in order
  std::map<Rank, Seconds> waited_;
};

}  // namespace ucg
