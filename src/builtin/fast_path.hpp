// The Executor's special case for a small blocking call: each message is one fragment
// and just as expected, and no peer is late. At anything else it stops, and the Executor goes on.
#pragma once

#include <cstddef>

#include "builtin/module.hpp"
#include "builtin/plan.hpp"

namespace ucg {

// The bytes of the shortest block that is too long. The plan's links must be open.
std::size_t fast_path_limit_of(const Plan& plan);

// Both return true if they have run every step. The first is for equal blocks without gaps, and in
// a reduction for a kernel.
bool run_fast_path(Plan& plan, const SmallCall& call, Waiter& waiter, Checkpoint& checkpoint);
bool run_fast_path(Plan& plan, const Operands& operands, const Header& header, Waiter& waiter,
                   Checkpoint& checkpoint);

}  // namespace ucg
