// Preloading brings libucs, with its signal handlers, into programs that would not have had it:
// interpreters, shells and whatever else a rank starts.
#include <dlfcn.h>
#include <link.h>

#include <bit>
#include <cerrno>
#include <csignal>
#include <memory>

#include "mpi/core/ucs_signals.hpp"

namespace {

using Library = std::unique_ptr<void, int (*)(void*)>;

bool needs_ucs(const char* name) {
  const Library library(dlopen(name, RTLD_LAZY | RTLD_NOLOAD), dlclose);
  return library && dlsym(library.get(), "ucs_debug_disable_signal") != nullptr;
}

bool program_needs_ucs() {
  const Library program(dlopen(nullptr, RTLD_LAZY), dlclose);
  const link_map* map = nullptr;
  dlinfo(program.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map));
  ElfW(Addr) names = 0;
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
  if (names < map->l_addr) names += map->l_addr;  // The loader leaves a read-only section as it is.
  for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_NEEDED &&
        needs_ucs(std::bit_cast<const char*>(names + entry->d_un.d_val)))
      return true;
  return false;
}

[[gnu::constructor]] void give_signals_back() {
  const int error = errno;
  if (!program_needs_ucs()) {
    bool stack_is_used = false;
    for (int number = 1; number < NSIG; ++number) {
      ucg::mpi::take_signal_from_ucs(number);
      struct sigaction action = {};
      sigaction(number, nullptr, &action);
      stack_is_used |= (action.sa_flags & SA_ONSTACK) != 0;
    }
    const stack_t none = {.ss_flags = SS_DISABLE};
    if (!stack_is_used) sigaltstack(&none, nullptr);
  }
  errno = error;
}

}  // namespace
