#include "mpi/core/libucg.hpp"

#include <array>
#include <climits>
#include <cstdlib>
#include <stdexcept>

#include "mpi/abi/mpi.hpp"
#include "util/library.hpp"
#include "util/process_state.hpp"

namespace ucg::mpi {
namespace {

// The MPI may have loaded a part of its UCX, or may load it only later.
Library open_hosts_ucx() {
  const std::string ucs = loaded_library("libucs.so");
  const std::string folder = folder_of(ucs.empty() ? library_path() : ucs);
  Library ucp(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD));
  if (!ucp) ucp.reset(dlopen((folder + "libucp.so.0").c_str(), RTLD_LAZY));
  return ucp;
}

// libucs takes SIGSEGV, SIGHUP and more as it loads. Unless it is told to let go of them, it sets
// their handlers again at exit.
void take_signals_from_ucs(void* library, const ProcessStateGuard& before) {
  const auto disable = function_in<void(int)>(library, "ucs_debug_disable_signal");
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (before.has_changed(number) && path_of(reinterpret_cast<void*>(action.sa_handler)) ==
                                          path_of(reinterpret_cast<void*>(disable)))
      disable(number);
  }
}

}  // namespace

void LibUcg::load() {
  if (claim_settings != nullptr) return;
  const ProcessStateGuard guard;
  const Library ucp = open_hosts_ucx();
  void* library = dlopen((library_folder() + "libucg.so.0").c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  take_signals_from_ucs(library, guard);
#define UCG_BIND(name) name = function_in<decltype(ucg_##name)>(library, "ucg_" #name);
  UCG_API_FUNCTIONS(UCG_BIND)
  claim_settings();
}

std::string LibUcg::setting(const char* name) const {
  std::array<char, PATH_MAX> value{};
  read_setting(name, value.data(), value.size());
  return value.data();
}

// Whatever holds this code is installed one folder further down, and may be reached by a link.
std::string library_folder() {
  std::array<char, PATH_MAX> path{};
  if (realpath(path_of(&libucg).c_str(), path.data()) == nullptr) return {};
  std::string folder = folder_of(path.data());
  folder.pop_back();
  return folder_of(folder);
}

}  // namespace ucg::mpi
