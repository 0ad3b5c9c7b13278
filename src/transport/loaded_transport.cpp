#include "transport/loaded_transport.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <string_view>

#include "util/error.hpp"
#include "util/process_state.hpp"

namespace ucg {

std::unique_ptr<LoadedTransport> open_libfabric(PacketHandler& handler) {
  static constexpr char name[] = "libucg_ofi.so.0";  // NOLINT(modernize-avoid-c-arrays)
  Dl_info library{};
  dladdr(name, &library);
  const auto beside = std::filesystem::path(library.dli_fname).parent_path() / "ucx" / name;
  // libfabric's providers set signal handlers. They also leave exit handlers behind, so it is never
  // unloaded.
  const ProcessStateGuard guard;
  void* handle = dlopen(exists(beside) ? beside.c_str() : name, RTLD_NOW | RTLD_NODELETE);
  if (handle == nullptr)
    throw Error(UCS_ERR_NO_ELEM, "UCX_BUILTIN_TRANSPORT=ofi needs " + beside.string() +
                                     ", which is built where libfabric is found: " + dlerror());
  const auto* module = static_cast<const TransportModule*>(dlsym(handle, "ucg_transport_module"));
  if (module == nullptr || std::string_view(module->version) != UCG_VERSION)
    throw Error(UCS_ERR_NO_ELEM, std::string(name) + " is of another version than libucg");
  return module->open(handler);
}

}  // namespace ucg
