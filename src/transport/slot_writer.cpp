#include "transport/copy.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

namespace ucg {
namespace {

// Streaming makes the reader go to memory, so it has to win clearly.
constexpr double streaming_margin = 1.25;
constexpr unsigned writes_between_trials = 128;

// In nanoseconds a byte, until other cores can see them.
template <typename Copy>
double pace_of(std::size_t bytes, Copy copy) {
  const auto began = std::chrono::steady_clock::now();
  copy();
  static std::atomic<unsigned> barrier;
  barrier.fetch_add(1);
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - began;
  return took.count() / static_cast<double>(bytes);
}

}  // namespace

void SlotWriter::write(std::byte* slot, std::span<const std::byte> data) {
  const auto cached = [&] { std::memcpy(slot, data.data(), data.size()); };
  const auto streaming = [&] { copy_streaming(slot, data); };
  if (data.size() < least_streamed) {
    cached();
  } else if (writes_until_trial_ > 0) {
    --writes_until_trial_;
    leaning_ > 0 ? streaming() : cached();
  } else if (cached_pace_ == 0) {
    cached_pace_ = pace_of(data.size(), cached);
  } else {
    const bool wins =
        streaming_margin * pace_of(data.size(), streaming) < std::exchange(cached_pace_, 0);
    leaning_ = std::clamp(leaning_ + (wins ? 1 : -1), -firm, firm);
    writes_until_trial_ = std::abs(leaning_) == firm ? writes_between_trials : 1;
  }
}

}  // namespace ucg
