// Shared libraries that are found at run time.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <memory>
#include <string>
#include <string_view>

namespace ucg {

struct CloseLibrary {
  void operator()(void* handle) const { dlclose(handle); }
};
using Library = std::unique_ptr<void, CloseLibrary>;

// Null if it is not there.
template <class Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

// The file of the library that holds this address.
inline std::string path_of(const void* address) {
  Dl_info where{};
  return dladdr(address, &where) != 0 ? where.dli_fname : "";
}

// With its closing slash. Joining paths with std::filesystem computes in floating point, which may
// trap.
inline std::string folder_of(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

// The file of a loaded library whose name begins so, or nothing.
inline std::string loaded_library(std::string_view beginning) {
  struct Search {
    std::string_view beginning;
    std::string found;
  } search{beginning, {}};
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* state) {
    Search& it = *static_cast<Search*>(state);
    const std::string_view path = object->dlpi_name;
    if (path.substr(path.rfind('/') + 1).starts_with(it.beginning)) it.found = path;
    return static_cast<int>(!it.found.empty());
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

}  // namespace ucg
