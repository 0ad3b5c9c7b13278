// Finds and loads libucg_builtin.
#pragma once

#include <ucg/component.h>

#include <string>

#include "builtin/module.hpp"
#include "select/select.hpp"

namespace ucg {

// Throws Error if it cannot be loaded.
const Component& builtin_component();

// Throws Error. The library stays loaded.
const ucg_component_t& load_component(Delegate delegate, const std::string& plugin);

}  // namespace ucg
