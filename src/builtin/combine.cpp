#include "builtin/combine.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "reduce/average.hpp"

namespace ucg {
namespace {

constexpr std::size_t cache_line = 64, most_prefetched = 8 << 10U;

// For a piece of a gapped operand. It holds whole elements of any floating-point type.
using Room = std::array<std::byte, 4096>;

void bitwise_or(std::span<std::byte> target, const std::byte* left, const std::byte* right) {
  std::size_t at = 0;
  for (std::uint64_t one = 0, other = 0; at + sizeof one <= target.size(); at += sizeof one) {
    std::memcpy(&one, left + at, sizeof one);
    std::memcpy(&other, right + at, sizeof one);
    one |= other;
    std::memcpy(&target[at], &one, sizeof one);
  }
  for (; at < target.size(); ++at) target[at] = left[at] | right[at];
}

PairArray pairs_in(const Region& region, std::size_t element_size) {
  const auto packed_stride = static_cast<std::ptrdiff_t>(element_size);
  const std::ptrdiff_t value_bytes = packed_stride - std::ptrdiff_t{sizeof(std::int32_t)};
  if (!region.is_gapped()) return {region.address, packed_stride, value_bytes};
  const std::span runs = region.type->runs();
  const auto before = static_cast<std::ptrdiff_t>(region.offset / element_size);
  return {region.address + (before * region.type->extent()) + runs.front().offset,
          region.type->extent(),
          runs.size() == 1 ? value_bytes : runs.back().offset - runs.front().offset};
}

// A user's op may count on the alignment of its elements, which a packet does not keep.
bool is_aligned(const Region& region, std::size_t element_size) {
  const std::size_t alignment = std::size_t{1} << std::min(std::countr_zero(element_size), 6);
  return std::bit_cast<std::uintptr_t>(region.address) % alignment == 0;
}

const std::byte* packed(const Region& region, std::byte* room, bool must_move) {
  if (!must_move) return region.address;
  region.pack(room);
  return room;
}

[[gnu::always_inline]] inline void combine_piece(const Operands& operands, const Region& target,
                                                 const Region& left, const Region& right,
                                                 const CombiningRoom& room, bool moves_left) {
  const std::size_t count = target.size / operands.element_size;
  std::byte* result = target.is_gapped() ? room.right : target.address;
  const std::byte* first = packed(left, room.left, moves_left);
  if (const ucg_user_op_t& op = operands.user_op; op.combine != nullptr) {
    // It may lie in a neighbour's cache, from where a user's plain loop would fetch it line by
    // line.
    for (std::size_t at = 0; at < std::min(target.size, most_prefetched); at += cache_line)
      __builtin_prefetch(first + at);
    if (right.is_gapped() || right.address != result) right.pack(result);
    op.combine(first, result, count, op.arg);
  } else if (const std::byte* second = packed(right, room.right, right.is_gapped());
             operands.kernel != nullptr) {
    operands.kernel(result, first, second, count);
  } else {
    bitwise_or({result, target.size}, first, second);
  }
  if (target.is_gapped()) target.unpack(result);
}

}  // namespace

void combine(const Operands& operands, const Region& target, const Region& left,
             const Region& right, const CombiningRoom& room) {
  const std::size_t element = operands.element_size;
  const bool is_gapped = target.is_gapped() || left.is_gapped() || right.is_gapped();
  if (is_gapped && operands.pair_kernel != nullptr) {
    operands.pair_kernel(pairs_in(target, element), pairs_in(left, element),
                         pairs_in(right, element), target.size / element);
    return;
  }
  const bool moves_left =
      left.is_gapped() || (operands.user_op.combine != nullptr &&
                           (left.address == target.address || !is_aligned(left, element)));
  if ((!is_gapped && !moves_left) || target.size <= room.bytes) {
    combine_piece(operands, target, left.slice(0, target.size), right.slice(0, target.size), room,
                  moves_left);
    return;
  }
  const std::size_t piece = room.bytes - (room.bytes % element);
  for (std::size_t at = 0; at < target.size; at += piece) {
    const std::size_t length = std::min(piece, target.size - at);
    combine_piece(operands, target.slice(at, length), left.slice(at, length),
                  right.slice(at, length), room, moves_left);
  }
}

void accumulate(const Accumulator& accumulator, const Step& step, std::byte* running,
                const Region& target, const Region& own, const std::byte* message) {
  Room room;
  for (std::size_t at = 0; at < target.size; at += room.size()) {
    const Region piece = target.slice(at, std::min(room.size(), target.size - at));
    const std::size_t count = piece.size / sizeof(std::uint16_t);
    std::byte* value = running + (accumulator_width * at);
    if (!step.continues_fold) {
      accumulator.first(value, packed(own.slice(at, piece.size), room.data(), own.is_gapped()),
                        message + at, count);
    } else if (step.is_continued) {
      accumulator.next(value, value, message + at, count);
    } else {
      accumulator.last(piece.is_gapped() ? room.data() : piece.address, value, message + at, count);
      if (piece.is_gapped()) piece.unpack(room.data());
    }
  }
}

void average(const Operands& operands, Rank ranks) {
  if (operands.output == nullptr) return;
  const Region sums =
      operands.start_of(Buffer::output).slice(0, operands.count * operands.element_size);
  if (!sums.is_gapped()) {
    divide(operands.averaged, sums.bytes(), ranks);
    return;
  }
  Room room;
  for (std::size_t at = 0; at < sums.size; at += room.size()) {
    const Region piece = sums.slice(at, std::min(room.size(), sums.size - at));
    piece.pack(room.data());
    divide(operands.averaged, {room.data(), piece.size}, ranks);
    piece.unpack(room.data());
  }
}

}  // namespace ucg
