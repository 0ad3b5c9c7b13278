#include <array>
#include <stdexcept>
#include <string_view>

#include "mpi/abi/mpi.hpp"

namespace ucg::mpi {
namespace {

void* host_library = nullptr;

struct Symbol {
  const char* name;
  void* variable;
};

#define UCG_FUNCTION(name, ...) Symbol{"PMPI_" #name, static_cast<void*>(&PMPI_##name)},
constexpr std::array required = {UCG_REQUIRED_FUNCTIONS};
constexpr auto optional = std::to_array({UCG_OPTIONAL_FUNCTIONS UCG_INTERPOSED_FUNCTIONS});

void* bind(const Symbol& symbol, void* address) {
  return *static_cast<void**>(symbol.variable) = address;
}

}  // namespace

void bind_library(void* library) {
  host_library = library;
  for (const Symbol& function : optional) bind(function, dlsym(library, function.name));
  for (const Symbol& function : required)
    if (bind(function, dlsym(library, function.name)) == nullptr)
      throw std::runtime_error(library_path() + " has no " + function.name);
#ifdef UCG_ABI_OPENMPI
#define UCG_OBJECT(Type, name, mpich, openmpi, standard) \
  Symbol{openmpi, static_cast<void*>(&(name))},
  // The program may hold the only copy that counts.
  for (const Symbol& object : {UCG_MPI_HANDLES(UCG_OBJECT)})
    if (bind(object, dlsym(RTLD_DEFAULT, object.name)) == nullptr)
      bind(object, dlsym(library, object.name));
#endif
  dlerror();
}

void* bound_library() { return host_library; }

std::string library_path() {
  const link_map* map = nullptr;
  dlinfo(host_library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map->l_name;
}

std::string library_version() {
  std::array<char, 8192> text{};  // the most that any ABI allows
  int length = 0;
  PMPI_Get_library_version(text.data(), &length);
  const std::string_view all = text.data();
  return std::string(all.substr(0, all.find('\n')));
}

}  // namespace ucg::mpi
