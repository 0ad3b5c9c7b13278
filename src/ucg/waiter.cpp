#include "ucg/waiter.hpp"

#include <sched.h>

namespace ucg {
namespace {

// Counted since data last moved. Pauses come some 30 ns apart, or a system call apart over TCP.
constexpr unsigned pauses_before_yield = 2048;
constexpr unsigned yields_of_a_long_wait = 128;
constexpr unsigned spins_between_caller_turns = 256;
constexpr unsigned yields_between_caller_turns = 16;

}  // namespace

// A peer may be stuck behind another group's traffic or the host's, or wait for this very CPU.
bool ProgressWaiter::pause() {
  // Set-up runs on the caller's allgather, which may move only in the caller's turn.
  if (context_.is_setting_up()) {
    context_.unlocked([this] { context_.let_caller_work(); });
    context_.progress();
    if (!context_.is_setting_up()) return true;
  } else if (context_.is_due_for_progress()) {
    context_.progress();
  }

  const PeerTable& peers = context_.peers();
  Network* network = peers.network();
  if (network != nullptr && network->activity() != activity_ && !peers.oversubscribed()) {
    activity_ = network->activity();
    idle_pauses_ = 0;
  }
  ++idle_pauses_;
  const bool yields =
      peers.oversubscribed() || context_.waiters > 1 || idle_pauses_ > pauses_before_yield;
  const bool is_callers_turn =
      idle_pauses_ % (yields ? yields_between_caller_turns : spins_between_caller_turns) == 0;
  if (!yields && !is_callers_turn) return true;
  context_.unlocked([&] {
    if (is_callers_turn) context_.let_caller_work();
    if (yields) sched_yield();
  });
  if (peers.oversubscribed() && network->arena() != nullptr) network->arena()->note_cpu();
  return idle_pauses_ < (peers.oversubscribed() ? yields_of_a_long_wait : pauses_before_yield);
}

}  // namespace ucg
