#include "tools/perf/pattern.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace ucg::perf {
namespace {

constexpr unsigned period = 251;  // a prime, so that data moved by a power of two is noticed

// Small whole numbers, whose sums and products are exact in floating point too.
int input(ucg_op_t op, unsigned rank, unsigned index) {
  std::uint32_t noise = (rank * period + index + 1) * 2654435761U;
  noise = (noise ^ noise >> 15U) * 2246822519U >> 24U;
  const int value = static_cast<int>(noise) - 128;
  switch (op) {
    case UCG_OP_PROD: return (value < 0 ? -1 : 1) * (rank == index ? 3 : 1);
    case UCG_OP_LAND:
    case UCG_OP_LOR:
    case UCG_OP_LXOR: return value % 3;
    default: return value;
  }
}

template <class T>
T combine(ucg_op_t op, T left, T right) {
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;  // integers wrap
  switch (op) {
    case UCG_OP_SUM: return static_cast<T>(static_cast<Wide>(left) + static_cast<Wide>(right));
    case UCG_OP_PROD: return static_cast<T>(static_cast<Wide>(left) * static_cast<Wide>(right));
    case UCG_OP_MIN: return std::min(left, right);
    case UCG_OP_MAX: return std::max(left, right);
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    switch (op) {
      case UCG_OP_LAND: return left && right;
      case UCG_OP_LOR: return left || right;
      case UCG_OP_LXOR: return !left != !right;
      case UCG_OP_BAND: return left & right;
      case UCG_OP_BOR: return left | right;
      case UCG_OP_BXOR: return left ^ right;
      default: break;
    }
  }
  throw std::invalid_argument("the reference has no such op for this type");
}

template <class T>
std::vector<std::byte> fold(ucg_op_t op, unsigned first, unsigned end) {
  std::vector<T> values(2 * period);
  for (unsigned i = 0; i < period; ++i) {
    auto value = static_cast<T>(input(op, first, i));
    for (unsigned rank = first + 1; rank < end; ++rank)
      value = combine(op, value, static_cast<T>(input(op, rank, i)));
    values[i] = values[period + i] = value;
  }
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

std::vector<std::byte> fold(ucg_type_t type, ucg_op_t op, unsigned first, unsigned end) {
  switch (type) {
    case UCG_TYPE_UINT8: return fold<std::uint8_t>(op, first, end);
    case UCG_TYPE_UINT16: return fold<std::uint16_t>(op, first, end);
    case UCG_TYPE_UINT32: return fold<std::uint32_t>(op, first, end);
    case UCG_TYPE_UINT64: return fold<std::uint64_t>(op, first, end);
    case UCG_TYPE_INT8: return fold<std::int8_t>(op, first, end);
    case UCG_TYPE_INT16: return fold<std::int16_t>(op, first, end);
    case UCG_TYPE_INT32: return fold<std::int32_t>(op, first, end);
    case UCG_TYPE_INT64: return fold<std::int64_t>(op, first, end);
    case UCG_TYPE_FLOAT: return fold<float>(op, first, end);
    case UCG_TYPE_DOUBLE: return fold<double>(op, first, end);
    default: throw std::invalid_argument("the reference has no such type");
  }
}

}  // namespace

Pattern::Pattern(ucg_type_t type, ucg_op_t op, unsigned first, unsigned end)
    : two_periods_(fold(type, op, first, end)) {}

std::span<const std::byte> Pattern::period_from(std::uint64_t start) const {
  const std::size_t bytes = two_periods_.size() / 2;
  return std::span(two_periods_).subspan(start % period * (bytes / period), bytes);
}

void Pattern::write(std::span<std::byte> buffer, std::uint64_t start) const {
  const auto run = period_from(start);
  for (std::size_t at = 0; at < buffer.size(); at += run.size())
    std::memcpy(&buffer[at], run.data(), std::min(run.size(), buffer.size() - at));
}

bool Pattern::matches(std::span<const std::byte> buffer, std::uint64_t start) const {
  const auto run = period_from(start);
  for (std::size_t at = 0; at < buffer.size(); at += run.size())
    if (std::memcmp(&buffer[at], run.data(), std::min(run.size(), buffer.size() - at)) != 0)
      return false;
  return true;
}

}  // namespace ucg::perf
