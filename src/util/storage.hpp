// Uninitialised memory that is kept from call to call, so that a warm call allocates nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace ucg {

class Storage {
 public:
  // Growing loses the contents.
  std::byte* reserve(std::size_t bytes) {
    most_wanted_ = std::max(most_wanted_, bytes);
    if (bytes > capacity_) [[unlikely]] {
      capacity_ = 0;
      memory_.reset();
      // The margin keeps slowly growing sizes from allocating on every call.
      const std::size_t room = bytes + bytes / 4;
      memory_.reset(static_cast<std::byte*>(::operator new(room, alignment)));
      capacity_ = room;
    }
    return memory_.get();
  }

  // Frees it, if it is large and no call since the last trim has needed half of it.
  void trim() {
    if (std::exchange(most_wanted_, 0) < capacity_ / 2 && capacity_ > always_kept) *this = {};
  }

 private:
  static constexpr std::size_t always_kept = 64 << 10U;
  static constexpr std::align_val_t alignment{64};

  struct Release {
    void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }
  };

  std::unique_ptr<std::byte, Release> memory_;
  std::size_t capacity_ = 0, most_wanted_ = 0;
};

}  // namespace ucg
