// A stretch of a buffer's packed form, whether or not the buffer has gaps.
#pragma once

#include <cstddef>
#include <span>

#include "datatype/copy_bytes.hpp"
#include "datatype/datatype.hpp"

namespace ucg {

struct Region {
  // Whoever makes one of constant bytes only reads it.
  static Region of(std::span<const std::byte> bytes) {
    return {const_cast<std::byte*>(bytes.data()), bytes.size()};
  }

  bool operator==(const Region&) const = default;

  bool empty() const { return size == 0; }
  bool is_gapped() const { return type != nullptr; }
  // Only if it is not gapped.
  std::span<std::byte> bytes() const { return {address, size}; }

  Region slice(std::size_t from, std::size_t length) const {
    return is_gapped() ? Region{address, length, type, offset + from}
                       : Region{address + from, length};
  }

  void pack(std::byte* packed) const {
    is_gapped() ? type->pack(address, offset, {packed, size}) : copy_bytes(packed, bytes());
  }
  void unpack(const std::byte* packed) const {
    is_gapped() ? type->unpack(address, offset, {packed, size})
                : copy_bytes(address, {packed, size});
  }

  std::byte* address = nullptr;  // of the first byte, or with a type, of the buffer
  std::size_t size = 0;
  const Datatype* type = nullptr;
  std::size_t offset = 0;  // only with a type
};

// The source has at least as many bytes as the target.
void copy(const Region& target, const Region& source);

}  // namespace ucg
