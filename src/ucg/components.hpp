// Finds and loads libucg_builtin.
#pragma once

#include "builtin/component.hpp"

namespace ucg {

// Throws Error if it cannot be loaded.
const Component& builtin_component();

}  // namespace ucg
