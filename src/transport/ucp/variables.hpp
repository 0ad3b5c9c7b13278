// The text of variables as UCX's parser finds it, in the environment and in ucx.conf.
#pragma once

#include <string>

namespace ucg {

// Of the UCX that is loaded, which need not be the one that UCG was built with.
unsigned ucx_minor_version();

// A variable is spelt `prefix`, `table_prefix`, `name`. With the prefix UCG_UCX_, UCX_ counts too.
// Empty if it is not set. Reading also tells UCX that the variable is in use.
std::string read_variable(const char* prefix, const char* table_prefix, const std::string& name);

}  // namespace ucg
