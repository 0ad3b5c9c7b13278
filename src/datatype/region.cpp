#include "datatype/region.hpp"

#include <algorithm>
#include <array>

namespace ucg {

void copy(const Region& target, const Region& source) {
  if (!source.is_gapped()) {
    target.unpack(source.address);
  } else if (!target.is_gapped()) {
    source.slice(0, target.size).pack(target.address);
  } else {
    std::array<std::byte, 8 << 10U> packed;
    for (std::size_t at = 0; at < target.size; at += packed.size()) {
      const std::size_t length = std::min(packed.size(), target.size - at);
      source.slice(at, length).pack(packed.data());
      target.slice(at, length).unpack(packed.data());
    }
  }
}

}  // namespace ucg
