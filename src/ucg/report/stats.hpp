// Counts and times of calls.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace ucg {

// Whole nanoseconds: times are added up inside the program's calls, where floating point could
// trap, or set the program's exception flags.
using Seconds = std::chrono::nanoseconds;
using TimePoint = std::chrono::steady_clock::time_point;

// Enough of some times for their mean and its error.
struct Moments {
  void add(Seconds took) {
    // The first call connects and plans.
    if (calls++ == 0) return;
    ++counted;
    sum += took;
    squares += static_cast<__uint128_t>(took.count()) * took.count();
  }
  void merge(const Moments& other) {
    calls += other.calls;
    counted += other.counted;
    sum += other.sum;
    squares += other.squares;
  }

  std::uint64_t calls = 0, counted = 0;
  Seconds sum{0};
  [[gnu::packed]] __uint128_t squares = 0;
};

struct Stats {
  void add(std::uint64_t bytes, Seconds took = {}, Seconds waited = {}) {
    ++calls;
    min_bytes = std::min(min_bytes, bytes);
    max_bytes = std::max(max_bytes, bytes);
    total_bytes += bytes;
    time += took;
    late += waited;
  }
  void merge(const Stats& other) {
    calls += other.calls;
    min_bytes = std::min(min_bytes, other.min_bytes);
    max_bytes = std::max(max_bytes, other.max_bytes);
    total_bytes += other.total_bytes;
    time += other.time;
    late += other.late;
    on_ucg.merge(other.on_ucg);
    on_host.merge(other.on_host);
  }

  std::uint64_t calls = 0, min_bytes = UINT64_MAX, max_bytes = 0, total_bytes = 0;
  Seconds time{0};
  Seconds late{0};          // the part spent waiting for ranks that had not arrived
  Moments on_ucg, on_host;  // with UCX_BUILTIN_COMPARE
};

}  // namespace ucg
