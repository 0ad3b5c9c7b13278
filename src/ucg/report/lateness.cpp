#include "ucg/report/lateness.hpp"

#include <algorithm>
#include <utility>

namespace ucg {

using namespace std::chrono_literals;

// The peer's wait has ended with a message of this call, so no later than the call itself.
void Lateness::blame(std::uint64_t call, Seconds waited, TimePoint now) {
  const auto* ended = std::ranges::find(ends_, call, [](const auto& end) { return end.first; });
  const TimePoint arrival = ended != ends_.end() ? ended->second : now;
  total_ += account_for(arrival - waited, arrival);
}

Seconds Lateness::account_for(TimePoint from, TimePoint to) {
  constexpr std::size_t most_stretches = 1024;
  Seconds known{0};
  auto next = accounted_.upper_bound(from);
  if (next != accounted_.begin() && std::prev(next)->second >= from) --next;
  for (; next != accounted_.end() && next->first <= to; next = accounted_.erase(next)) {
    known += next->second - next->first;
    from = std::min(from, next->first);
    to = std::max(to, next->second);
  }
  accounted_.emplace(from, to);
  if (accounted_.size() > most_stretches) accounted_.erase(accounted_.begin());
  return to - from - known;
}

void Stall::begin(TimePoint now, bool has_waited) {
  is_observed_ = has_moved_ = false;
  has_waited_ = has_waited;
  since_ = now;
  longest_ = 0s;
  awaited_.clear();
  waited_.clear();
}

bool Stall::observe(std::uint64_t progress, TimePoint now, Seconds forecast) {
  constexpr auto shortest = 500us;
  const bool is_first = !std::exchange(is_observed_, true);
  const bool has_changed = std::exchange(progress_, progress) != progress;
  if (is_first ? !has_waited_ : has_changed) return end(now);
  const Seconds length = now - since_;
  longest_ = std::max(longest_, length);
  return length > shortest + 2 * forecast && (awaited_.empty() || now - sampled_ > length / 32);
}

bool Stall::end(TimePoint now) {
  has_moved_ = !awaited_.empty();
  if (!has_moved_) since_ = now;
  return has_moved_;
}

void Stall::sample(TimePoint now, const Peers& peers) {
  // Among many that are awaited, only the last few matter.
  constexpr std::size_t most_blamed = 8;
  // A longer time between two looks was the program's own.
  constexpr auto longest_sleep = 60ms;
  std::vector<Rank> awaited = has_moved_ ? std::vector<Rank>() : peers.awaited();
  if (awaited_.empty()) {
    for (const Rank rank : awaited) waited_[rank] += now - since_;
  } else {
    const TimePoint until = has_moved_ ? std::min<TimePoint>(now, sampled_ + longest_sleep) : now;
    longest_ = std::max<Seconds>(longest_, until - since_);
    std::size_t blamed = awaited.size();
    for (const Rank rank : awaited_) {
      const Seconds waited = waited_[rank] += until - sampled_;
      if (!std::ranges::binary_search(awaited, rank) && blamed++ < most_blamed)
        peers.blame(rank, waited);
    }
  }
  peers.own.excuse(since_, now);
  awaited_ = std::move(awaited);
  sampled_ = now;
  if (std::exchange(has_moved_, false)) since_ = now;
}

}  // namespace ucg
