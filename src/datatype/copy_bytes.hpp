// memcpy, without its slow cases.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace ucg {

// glibc gives a longer copy to `rep movsb`.
inline constexpr std::size_t longest_vector_copy = 2048;

// On AMD's Zen 3 and 4, that is ten times slower where the target lies a few bytes further into its
// page than the source. So it is for every copy from a slot into a large block from malloc.
[[gnu::noinline]] inline void copy_long(std::byte* to, std::span<const std::byte> from) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t line = 64;
  const std::size_t lead =
      (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from.data())) % page;
  const std::size_t piece = lead > 0 && lead < line ? longest_vector_copy : from.size();
  for (std::size_t at = 0; at < from.size(); at += piece)
    std::memcpy(to + at, from.data() + at, std::min(piece, from.size() - at));
}

// One or two words take no call. An empty source may be null.
inline void copy_bytes(std::byte* to, std::span<const std::byte> from) {
  constexpr std::size_t word = 8;
  const std::size_t bytes = from.size();
  if (bytes >= word && bytes <= 2 * word) {
    std::memcpy(to, from.data(), word);
    std::memcpy(to + bytes - word, from.data() + bytes - word, word);
  } else if (bytes > longest_vector_copy) {
    copy_long(to, from);
  } else if (bytes > 0) {
    std::memcpy(to, from.data(), bytes);
  }
}

}  // namespace ucg
