// Applies a call's op, whatever it is and however its operands lie.
#pragma once

#include <cstddef>
#include <span>

#include "builtin/operands.hpp"

namespace ucg {

// Where operands are packed, or kept from a user's op that would overwrite them. Each half holds
// an element or more; the second is needed only by a call with datatypes.
struct CombiningRoom {
  std::byte* left;
  std::byte* right;
  std::size_t bytes;
};

inline bool needs_room(const Operands& operands) {
  return operands.pair_kernel == nullptr &&
         (operands.user_op.combine != nullptr || operands.has_datatypes());
}

// target = left op right. An operand is either the target itself or apart from it.
void combine(const Operands& operands, const Region& target, const Region& left,
             const Region& right, const CombiningRoom& room);

// The bytes of a running value for each byte of an operand.
inline constexpr std::size_t accumulator_width = 2;

// One fold of several. Only the first reads `own`, and only the last writes the target.
void accumulate(const Accumulator& accumulator, const Step& step, std::byte* running,
                const Region& target, const Region& own, const std::byte* message);

// Divides the sums that a call with UCG_OP_AVG has left in its output.
void average(const Operands& operands, Rank ranks);

}  // namespace ucg
