#include "transport/shm/copy.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <utility>

namespace ucg {
namespace {

// Non-temporal stores send the reader to memory, so they have to win clearly.
constexpr int nontemporal_margin_percent = 125;
constexpr unsigned writes_between_trials = 128;

// In nanoseconds a MiB, until other cores can see them. Never 0.
template <typename Copy>
std::int64_t pace_of(std::size_t bytes, Copy copy) {
  const auto began = std::chrono::steady_clock::now();
  copy();
  static std::atomic<unsigned> barrier;
  barrier.fetch_add(1);
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - began;
  return 1 + (took.count() * (1 << 20) / static_cast<std::int64_t>(bytes));
}

[[gnu::noinline]] void pack_nontemporal(std::byte* slot, const Region& data) {
  alignas(64) std::array<std::byte, 8 << 10U> packed;
  for (std::size_t at = 0; at < data.size; at += packed.size()) {
    const std::size_t length = std::min(packed.size(), data.size - at);
    data.slice(at, length).pack(packed.data());
    copy_nontemporal(slot + at, {packed.data(), length});
  }
}

}  // namespace

void SlotWriter::write(std::byte* slot, const Region& data) {
  const auto cached = [&] { data.pack(slot); };
  const auto nontemporal = [&] {
    data.is_gapped() ? pack_nontemporal(slot, data) : copy_nontemporal(slot, data.bytes());
  };
  if (data.size < least_nontemporal) {
    cached();
  } else if (writes_until_trial_ > 0) {
    --writes_until_trial_;
    leaning_ > 0 ? nontemporal() : cached();
  } else if (cached_pace_ == 0) {
    cached_pace_ = pace_of(data.size, cached);
  } else {
    const bool wins = nontemporal_margin_percent * pace_of(data.size, nontemporal) <
                      100 * std::exchange(cached_pace_, 0);
    leaning_ = std::clamp(leaning_ + (wins ? 1 : -1), -firm, firm);
    writes_until_trial_ = std::abs(leaning_) == firm ? writes_between_trials : 1;
  }
}

}  // namespace ucg
