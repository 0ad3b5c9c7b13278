// Checks the results of every algorithm of every collective, at sizes around each threshold.
#pragma once

#include <cstdint>

#include "world.hpp"

namespace ucg::test {

void try_everything(std::uint32_t size, Variables variables);

}  // namespace ucg::test
