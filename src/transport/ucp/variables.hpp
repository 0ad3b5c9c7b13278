// The text of variables as UCX's parser finds it, in the environment and in ucx.conf.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ucg {

struct Variable {
  std::string name;  // without either prefix
  std::string default_value;
  std::string help;
};

// A variable is spelt `prefix`, `table_prefix`, name. With the prefix UCG_UCX_, UCX_ counts too.
// Reading also tells UCX that these variables are in use.
// Throws Error if the UCX that is loaded has another parser than the one UCG was built for.
std::vector<std::string> read_variables(const char* prefix, const char* table_prefix,
                                        std::span<const Variable> variables);

}  // namespace ucg
