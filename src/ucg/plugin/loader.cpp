#include "ucg/plugin/loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <ucs/type/init_once.h>

#include <atomic>
#include <string_view>

#include "util/error.hpp"
#include "util/library.hpp"
#include "util/process_state.hpp"

// Every UCX exports its module loader, but none installs the header.
extern "C" void ucs_load_modules(const char* framework, const char* modules, ucs_init_once_t* once,
                                 unsigned flags);

namespace ucg {
namespace {

std::atomic<const BuiltinModule*> registered{nullptr};

std::string module_beside_this_library(std::string_view name) {
  return fmt::format("{}ucx/libucg_{}.so.0", folder_of(path_of(&registered)), name);
}

// UCX's loader looks only beside libucs and in UCX_MODULE_DIR, and UCG may have any prefix.
const BuiltinModule& load() {
  const std::string beside = module_beside_this_library("builtin");
  std::string problem = "it is of another version";
  if (void* library = dlopen(beside.c_str(), RTLD_NOW | RTLD_NODELETE)) {
    if (void* init = dlsym(library, "ucs_module_global_init"))
      reinterpret_cast<ucs_status_t (*)()>(init)();
  } else {
    problem = dlerror();
    constexpr unsigned never_unload = 1;
    ucs_init_once_t once = UCS_INIT_ONCE_INITIALIZER;
    ucs_load_modules("ucg", ":builtin", &once, never_unload);
  }
  const BuiltinModule* module = registered;
  if (module == nullptr)
    throw Error(UCS_ERR_NO_ELEM, fmt::format("cannot load {}: {}", beside, problem));
  return *module;
}

}  // namespace

const BuiltinModule& builtin_module() {
  const BuiltinModule* module = registered;
  return module != nullptr ? *module : load();
}

const ucg_component_t& load_component(ComponentId id, const std::string& plugin) {
  const std::string path =
      id == ComponentId::plugin ? plugin : module_beside_this_library(name_of(id));
  if (path.empty()) throw Error(UCS_ERR_NO_ELEM, "UCX_BUILTIN_PLUGIN is not set");
  const ProcessStateGuard guard;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_NODELETE);
  if (library == nullptr) throw Error(UCS_ERR_NO_ELEM, dlerror());
  const auto* component = static_cast<const ucg_component_t*>(dlsym(library, "ucg_component"));
  if (component == nullptr || component->version != UCG_COMPONENT_VERSION)
    throw Error(UCS_ERR_NO_ELEM, fmt::format("{} exports no ucg_component of version {}", path,
                                             UCG_COMPONENT_VERSION));
  return *component;
}

}  // namespace ucg

ucs_status_t ucg_builtin_register(const ucg::BuiltinModule* module) {
  if (std::string_view(module->version) != UCG_VERSION) return UCS_ERR_NOT_IMPLEMENTED;
  ucg::registered = module;
  return UCS_OK;
}
