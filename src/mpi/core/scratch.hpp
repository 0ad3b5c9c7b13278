// Uninitialised memory that is kept from one call to the next.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace ucg::mpi {

class Scratch {
 public:
  static constexpr size_t alignment = 64;

  // What it held is lost.
  std::byte* reserve(size_t bytes) {
    if (bytes > capacity_) {
      *this = {};
      memory_.reset(static_cast<std::byte*>(operator new(bytes, std::align_val_t{alignment})));
      capacity_ = bytes;
    }
    return memory_.get();
  }

  size_t capacity() const { return capacity_; }

 private:
  struct Free {
    void operator()(std::byte* memory) const {
      operator delete(memory, std::align_val_t{alignment});
    }
  };

  std::unique_ptr<std::byte, Free> memory_;
  size_t capacity_ = 0;
};

}  // namespace ucg::mpi
