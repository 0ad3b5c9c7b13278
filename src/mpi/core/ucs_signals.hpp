// libucs takes SIGSEGV, SIGHUP and more as it loads.
#pragma once

#include <dlfcn.h>
#include <ucs/debug/debug.h>

#include <csignal>

namespace ucg::mpi {

// Null if the address is in none.
inline void* library_of(void* function) {
  Dl_info where = {};
  return dladdr(function, &where) != 0 ? where.dli_fbase : nullptr;
}

// If libucs handles the signal, it puts back the handler that it found, now and not at exit.
inline void take_signal_from_ucs(int number) {
  struct sigaction action = {};
  sigaction(number, nullptr, &action);
  if (library_of(reinterpret_cast<void*>(action.sa_handler)) ==
      library_of(reinterpret_cast<void*>(ucs_debug_disable_signal)))
    ucs_debug_disable_signal(number);
}

}  // namespace ucg::mpi
