// Finds and loads libucg_builtin, and the components.
#pragma once

#include <ucg/component.h>

#include <string>

#include "builtin/module.hpp"
#include "select/select.hpp"

namespace ucg {

// Throws Error if it cannot be loaded.
const BuiltinModule& builtin_module();

// Throws Error. The library stays loaded.
const ucg_component_t& load_component(ComponentId id, const std::string& plugin);

}  // namespace ucg
