// The hwloc that the process has. If it has none, the system's is loaded for as long as it is
// needed, since it would otherwise take the place of one that the program loads later.
#pragma once

#include <hwloc.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "util/library.hpp"

namespace ucg {

class HwlocLibrary {
  Library library_{dlopen(soname, RTLD_LAZY | RTLD_NOLOAD)};

  template <class Function>
  Function* find(const char* name) {
    if (!library_) library_.reset(dlopen(soname, RTLD_LAZY));
    Function* function = library_ ? function_in<Function>(library_.get(), name) : nullptr;
    if (function == nullptr) throw std::runtime_error(std::string("no hwloc 2.1: ") + dlerror());
    return function;
  }

 public:
  static constexpr const char* soname = "libhwloc.so.15";

  // Its plugins only find devices, and load libraries that would stay. They are read only by
  // the first of a process's topologies, so no other one is affected.
  int start(hwloc_topology_t* topology) const {
    constexpr const char* plugins = "HWLOC_PLUGINS_PATH";
    const bool hides = std::getenv(plugins) == nullptr;
    if (hides) setenv(plugins, "", 0);
    const int result = topology_init(topology);
    if (hides) unsetenv(plugins);
    return result;
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name
#define UCG_HWLOC(name) decltype(&hwloc_##name) name = find<decltype(hwloc_##name)>("hwloc_" #name)
  UCG_HWLOC(bitmap_alloc);
  UCG_HWLOC(bitmap_and);
  UCG_HWLOC(bitmap_fill);
  UCG_HWLOC(bitmap_first);
  UCG_HWLOC(bitmap_free);
  UCG_HWLOC(bitmap_intersects);
  UCG_HWLOC(bitmap_isincluded);
  UCG_HWLOC(bitmap_last);
  UCG_HWLOC(bitmap_weight);
  UCG_HWLOC(get_cpubind);
  UCG_HWLOC(get_obj_by_depth);
  UCG_HWLOC(get_type_depth);
  UCG_HWLOC(topology_destroy);
  UCG_HWLOC(topology_get_allowed_cpuset);
  UCG_HWLOC(topology_init);
  UCG_HWLOC(topology_load);
  UCG_HWLOC(topology_set_all_types_filter);
  UCG_HWLOC(topology_set_components);
  UCG_HWLOC(topology_set_type_filter);
#undef UCG_HWLOC
};

}  // namespace ucg
