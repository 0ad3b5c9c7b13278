// Which of an arena's slots are free, and how many it has.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace ucg {

using Slot = std::uint16_t;
inline constexpr Slot no_slot = UINT16_MAX;

// Every slot that a rank reads counts towards its resident memory. So on a large node, each
// neighbour gets a few slots of its own, and the common ones are few too.
struct SlotCounts {
  static constexpr std::uint32_t most_in_pool = 64, most_neighbors = 512;

  // `ranks_on_node` is 0 if it is unknown.
  static constexpr SlotCounts for_node(std::uint32_t ranks_on_node) {
    if (ranks_on_node <= 8) return {};
    const std::uint32_t others = std::min(ranks_on_node - 1, most_neighbors);
    return {std::clamp(384 / others, 8U, most_in_pool), others, std::clamp(192 / others, 2U, 8U)};
  }
  constexpr std::uint32_t total() const { return common + (neighbors * each); }

  std::uint32_t common = most_in_pool;
  std::uint32_t neighbors = 0, each = 0;
};

// Adjacent slots, up to 64.
class SlotPool {
 public:
  SlotPool(std::uint32_t first, std::uint32_t count)
      : first_(first), free_(~std::uint64_t{0} >> (SlotCounts::most_in_pool - count)) {}

  bool has_free_slot() const { return free_ != 0; }
  // There must be one. Taking them in turn lets a slot leave its last reader's cache before it is
  // written again.
  Slot next_free_slot() const {
    return first_ +
           ((next_ + std::countr_zero(std::rotr(free_, next_))) % SlotCounts::most_in_pool);
  }
  Slot first_free_slot() const { return first_ + std::countr_zero(free_); }
  void go_on_after(Slot slot) { next_ = slot - first_ + 1; }
  void start_again() { next_ = 0; }

  void take(Slot slot) { free_ &= ~(std::uint64_t{1} << (slot - first_)); }
  void give_back(Slot slot) { free_ |= std::uint64_t{1} << (slot - first_); }

 private:
  Slot first_;
  int next_ = 0;
  std::uint64_t free_;  // a bit for each
};

}  // namespace ucg
