// Uninitialised memory that only grows, so that a warm call allocates nothing.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace ucg {

class Storage {
 public:
  // Growing loses the contents.
  std::byte* reserve(std::size_t bytes) {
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

 private:
  static constexpr std::align_val_t alignment{64};

  struct Release {
    void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }
  };

  std::unique_ptr<std::byte, Release> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace ucg
