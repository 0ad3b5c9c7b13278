// Where the bytes of a gapped buffer lie, and how to pack any stretch of them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace ucg {

// A buffer is a row of instances, `extent` apart. Their bytes, one after another, are its packed
// form. A datatype never changes, and its size does not grow with the counts of its runs.
class Datatype {
 public:
  // `count` items, `stride` apart. An item is an instance of `inner`, or else `bytes` side by side.
  struct Run {
    std::ptrdiff_t offset = 0;
    std::size_t count = 0;
    std::ptrdiff_t stride = 0;
    std::size_t bytes = 0;
    const Datatype* inner = nullptr;
    std::size_t start = 0;  // in the packed form; the constructor sets it
  };

  // `inners` keeps alive what the runs point at. At least one run must have bytes.
  Datatype(std::span<const Run> runs, std::ptrdiff_t extent,
           std::vector<std::shared_ptr<const Datatype>> inners);
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;

  std::size_t size() const { return size_; }
  std::ptrdiff_t extent() const { return extent_; }
  // As few and as shallow as they can easily be.
  std::span<const Run> runs() const { return runs_; }
  // How many contiguous pieces an instance has, if no run has an inner datatype; otherwise 0.
  std::size_t pieces() const { return pieces_; }

  // Both take the bytes from `offset` on in the packed form, and may cut an instance anywhere.
  void pack(const std::byte* buffer, std::size_t offset, std::span<std::byte> packed) const;
  void unpack(std::byte* buffer, std::size_t offset, std::span<const std::byte> packed) const;

 private:
  void append(Run run);
  bool extends_last(const Run& run);

  std::vector<Run> runs_;
  std::size_t size_ = 0, pieces_ = 0;
  std::ptrdiff_t extent_;
  Run row_;  // the instances of a buffer; its count means nothing
  std::vector<std::shared_ptr<const Datatype>> inners_;
};

}  // namespace ucg
