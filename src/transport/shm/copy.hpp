// Ways to copy bytes, each the fastest somewhere.
#pragma once

#include <hwy/base.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "datatype/region.hpp"

namespace ucg {

// On Arm, Highway makes ordinary stores, or ones that carry only a hint.
inline constexpr bool has_nontemporal_stores = HWY_ARCH_X86;

// Writes past the caches, with non-temporal stores. A later release store publishes the bytes.
void copy_nontemporal(std::byte* to, std::span<const std::byte> from);

// Fills the slots that one neighbour reads.
//
// Ordinary stores are best where the two share a cache. Where they do not, every line must first be
// taken from the reader, and non-temporal stores can be twice as fast. A virtual machine hides
// which is the case, and changes it, so the writer times both ways now and then.
class SlotWriter {
 public:
  void write(std::byte* slot, const Region& data);
  // Whether the next write will use ordinary stores, and is not timed.
  bool will_cache(std::size_t bytes) const {
    return bytes < least_nontemporal || (leaning_ <= 0 && writes_until_trial_ > 0);
  }

 private:
  static constexpr std::size_t least_nontemporal = 2048;
  static constexpr int firm = 2;

  int leaning_ = 0;  // from -firm to firm; non-temporal if positive
  unsigned writes_until_trial_ = 0;
  std::int64_t cached_pace_ = 0;  // in ns a MiB; set between a trial's two writes
};

}  // namespace ucg
