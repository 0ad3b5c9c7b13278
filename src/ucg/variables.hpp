// The text of the UCX_BUILTIN_ variables, as UCX's parser finds it.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ucg {

struct Variable {
  std::string name;  // without UCX_BUILTIN_
  std::string default_value;
  std::string help;
};

// Reading also tells UCX that these variables are in use.
// Throws Error if the UCX that is loaded has another parser than the one UCG was built for.
std::vector<std::string> read_variables(std::span<const Variable> variables);

}  // namespace ucg
