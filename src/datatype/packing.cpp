// The loops that pack and unpack.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "datatype/copy_bytes.hpp"
#include "datatype/datatype.hpp"

namespace ucg {
namespace {

using Run = Datatype::Run;

template <typename Byte>
struct Strided {
  Byte* first;
  std::ptrdiff_t stride;
};

// Each piece has from `width` to twice as many bytes, and so takes one or two moves of a register
// or a vector, which may overlap.
template <std::size_t width>
[[gnu::always_inline]] inline void copy_pieces(Strided<std::byte> to, Strided<const std::byte> from,
                                               std::size_t bytes, std::size_t count) {
  if (bytes == width) {
#pragma GCC unroll 4
    for (; count > 0; --count, to.first += to.stride, from.first += from.stride)
      std::memcpy(to.first, from.first, width);
    return;
  }
  for (; count > 0; --count, to.first += to.stride, from.first += from.stride) {
    std::memcpy(to.first, from.first, width);
    std::memcpy(to.first + bytes - width, from.first + bytes - width, width);
  }
}

void copy_strided(Strided<std::byte> to, Strided<const std::byte> from, std::size_t bytes,
                  std::size_t count) {
  if (to.stride == from.stride && to.stride == static_cast<std::ptrdiff_t>(bytes))
    bytes *= std::exchange(count, 1);
  switch (std::bit_width(bytes)) {
    case 0: break;
    case 1: copy_pieces<1>(to, from, bytes, count); break;
    case 2: copy_pieces<2>(to, from, bytes, count); break;
    case 3: copy_pieces<4>(to, from, bytes, count); break;
    case 4: copy_pieces<8>(to, from, bytes, count); break;
    case 5: copy_pieces<16>(to, from, bytes, count); break;
    case 6: copy_pieces<32>(to, from, bytes, count); break;
    case 7: copy_pieces<64>(to, from, bytes, count); break;
    default:
      for (; count > 0; --count, to.first += to.stride, from.first += from.stride)
        copy_bytes(to.first, {from.first, bytes});
  }
}

// The lengths in a list follow no pattern, so the commonest take the same moves, with no branch.
[[gnu::always_inline]] inline void copy_piece(std::byte* to, const std::byte* from,
                                              std::size_t bytes) {
  constexpr std::size_t word = 8;
  if (bytes < word || bytes > 4 * word) {
    copy_bytes(to, {from, bytes});
    return;
  }
  const std::size_t last = bytes - word;
  for (const std::size_t at :
       {std::size_t{0}, std::min(word, last), std::min(2 * word, last), last})
    std::memcpy(to + at, from + at, word);
}

// Walks a buffer and its packed form together. It writes only to the side that `packs` says.
template <bool packs>
class Walk {
 public:
  // Moves `length` bytes of a run's items, after the first `skip`.
  static void run(const Run& run, std::byte* origin, std::size_t skip, std::byte* packed,
                  std::size_t length) {
    std::byte* item = origin + run.offset;
    if (skip > 0) {
      item += static_cast<std::ptrdiff_t>(skip / run.bytes) * run.stride;
      if (const std::size_t within = skip % run.bytes; within > 0) {
        const std::size_t head = std::min(length, run.bytes - within);
        part_of_item(run, item, within, packed, head);
        item += run.stride;
        packed += head;
        length -= head;
      }
    }
    const std::size_t count = length == run.bytes ? 1 : length / run.bytes;
    if (count > 0) items(run, item, count, packed);
    if (const std::size_t done = count * run.bytes; done < length)
      part_of_item(run, item + (static_cast<std::ptrdiff_t>(count) * run.stride), 0, packed + done,
                   length - done);
  }

 private:
  // So many items' cache lines stay in the nearest cache while their pieces are taken in turn.
  static constexpr std::size_t tile = 32;
  static constexpr std::size_t few_pieces = 8;

  static void pieces(Strided<std::byte> gapped, Strided<std::byte> packed, std::size_t bytes,
                     std::size_t count) {
    const Strided<std::byte>& from = packs ? gapped : packed;
    copy_strided(packs ? packed : gapped, {from.first, from.stride}, bytes, count);
  }

  [[gnu::always_inline]] static void whole_run(const Run& run, std::byte* origin,
                                               std::byte* packed) {
    std::byte* first = origin + run.offset;
    if (run.count > 1 || run.inner != nullptr)
      items(run, first, run.count, packed);
    else
      copy_piece(packs ? packed : first, packs ? first : packed, run.bytes);
  }

  static void part_of_item(const Run& outer, std::byte* item, std::size_t skip, std::byte* packed,
                           std::size_t length) {
    if (outer.inner == nullptr) {
      pieces({item + skip, 0}, {packed, 0}, length, 1);
      return;
    }
    const std::span<const Run> runs = outer.inner->runs();
    auto next = std::ranges::upper_bound(runs, skip, {}, &Run::start) - 1;
    for (skip -= next->start; length > 0; ++next, skip = 0) {
      const std::size_t all = next->count * next->bytes;
      const std::size_t taken = std::min(length, all - skip);
      if (taken == all)
        whole_run(*next, item, packed);
      else
        run(*next, item, skip, packed, taken);
      packed += taken;
      length -= taken;
    }
  }

  static void items(const Run& outer, std::byte* item, std::size_t count, std::byte* packed) {
    if (outer.inner == nullptr) {
      pieces({item, outer.stride}, {packed, static_cast<std::ptrdiff_t>(outer.bytes)}, outer.bytes,
             count);
    } else if (count >= 4 && gains_by_tiles(outer)) {
      items_by_tiles(outer, item, count, packed);
    } else {
      for (; count > 0; --count, item += outer.stride, packed += outer.bytes)
        for (const Run& inner : outer.inner->runs()) whole_run(inner, item, packed + inner.start);
    }
  }

  // As in an array of structs, whose runs are too short for a loop each, and in the columns of a
  // matrix, where neighbouring items share their cache lines.
  static bool gains_by_tiles(const Run& outer) {
    const Datatype& inner = *outer.inner;
    return inner.pieces() > 0 && (inner.pieces() <= few_pieces ||
                                  std::abs(outer.stride) < std::abs(inner.runs().front().stride));
  }

  // Takes the same piece of many items at a time.
  static void items_by_tiles(const Run& outer, std::byte* item, std::size_t count,
                             std::byte* packed) {
    const auto packed_stride = static_cast<std::ptrdiff_t>(outer.bytes);
    while (count > 0) {
      const std::size_t taken = std::min(count, tile);
      for (const Run& inner : outer.inner->runs()) {
        std::byte* piece = item + inner.offset;
        for (std::size_t index = 0; index < inner.count; ++index, piece += inner.stride)
          pieces({piece, outer.stride},
                 {packed + inner.start + (index * inner.bytes), packed_stride}, inner.bytes, taken);
      }
      item += static_cast<std::ptrdiff_t>(taken) * outer.stride;
      packed += taken * outer.bytes;
      count -= taken;
    }
  }
};

}  // namespace

void Datatype::pack(const std::byte* buffer, std::size_t offset,
                    std::span<std::byte> packed) const {
  Walk<true>::run(row_, const_cast<std::byte*>(buffer), offset, packed.data(), packed.size());
}

void Datatype::unpack(std::byte* buffer, std::size_t offset,
                      std::span<const std::byte> packed) const {
  Walk<false>::run(row_, buffer, offset, const_cast<std::byte*>(packed.data()), packed.size());
}

}  // namespace ucg
