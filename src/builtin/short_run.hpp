// Runs a plan of short messages in shared memory, in a fraction of the Executor's instructions.
// Each round's sends end before its other steps begin, so the steps can simply run in order.
#pragma once

#include <cstddef>

#include "builtin/component.hpp"
#include "builtin/plan.hpp"

namespace ucg {

// The bytes of the shortest block that is too long. The plan's links must be open.
std::size_t short_block_limit_of(const Plan& plan);

// A reduction must have a kernel.
void run_short(Plan& plan, const Operands& operands, Tags tags, Waiter& waiter);

}  // namespace ucg
