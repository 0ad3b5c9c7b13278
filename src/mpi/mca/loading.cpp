// Loading the component may load libucs, which sets signal handlers and an alternate stack. So the
// component is linked to be initialised before the libraries that it needs.
#include <optional>

#include "mpi/core/no_destructor.hpp"
#include "mpi/core/ucs_signals.hpp"
#include "mpi/mca/shim.h"
#include "util/process_state.hpp"

namespace {

constinit ucg::mpi::NoDestructor<std::optional<ucg::ProcessStateGuard>> while_loading;

[[gnu::constructor]] void begin_loading() { while_loading->emplace(); }

}  // namespace

void ucg_mca_end_loading() {
  std::optional<ucg::ProcessStateGuard>& guard = *while_loading;
  if (!guard) return;
  for (int number = 1; number < NSIG; ++number)
    if (guard->has_changed(number)) ucg::mpi::take_signal_from_ucs(number);
  guard.reset();
}
