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

}  // namespace ucg
