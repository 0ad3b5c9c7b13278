// The benchmark's data, and the plain reference that results are checked against.
#pragma once

#include <ucg/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ucg::perf {

// An endless run of elements that repeats, so that writing and checking it cost only a copy.
class Pattern {
 public:
  // The inputs of ranks [first, end), folded in rank order. Any order of folding would give the
  // same bits. The type is an integer, float or double.
  Pattern(ucg_type_t type, ucg_op_t op, unsigned first, unsigned end);

  // Both begin at element `start` of the run.
  void write(std::span<std::byte> buffer, std::uint64_t start) const;
  bool matches(std::span<const std::byte> buffer, std::uint64_t start) const;

 private:
  std::span<const std::byte> period_from(std::uint64_t start) const;

  std::vector<std::byte> two_periods_;
};

}  // namespace ucg::perf
