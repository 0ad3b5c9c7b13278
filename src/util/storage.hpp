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
  static constexpr std::size_t alignment = 64;

  // Growing loses the contents.
  std::byte* reserve(std::size_t bytes) {
    most_wanted_ = std::max(most_wanted_, bytes);
    if (bytes > capacity_) [[unlikely]] {
      capacity_ = 0;
      memory_.reset();
      // The margin keeps slowly growing sizes from allocating on every call.
      const std::size_t room = bytes + std::min(bytes / 4, most_margin);
      memory_.reset(static_cast<std::byte*>(::operator new(room, std::align_val_t{alignment})));
      capacity_ = room;
    }
    return memory_.get();
  }

  std::size_t capacity() const { return capacity_; }
  // Frees it, if it is large and no call since the last trim has needed half of it.
  void trim() {
    if (std::exchange(most_wanted_, 0) < capacity_ / 2 && capacity_ > always_kept) *this = {};
  }

 private:
  static constexpr std::size_t always_kept = 64 << 10U, most_margin = 1 << 20U;

  struct Release {
    void operator()(std::byte* memory) const {
      ::operator delete(memory, std::align_val_t{alignment});
    }
  };

  std::unique_ptr<std::byte, Release> memory_;
  std::size_t capacity_ = 0, most_wanted_ = 0;
};

}  // namespace ucg
