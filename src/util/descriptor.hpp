// A file descriptor, owned.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <utility>

namespace ucg {

class Descriptor {
 public:
  Descriptor() = default;
  // A negative number, as a system call returns it, stands for none.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  // Takes a datagram, or the count of an eventfd or a timerfd. Returns false if there is none.
  bool consume() const {
    std::uint64_t content = 0;
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): these are non-blocking
    return read(number_, &content, sizeof content) >= 0;
  }

 private:
  int number_ = -1;
};

}  // namespace ucg
