#include "ucg/waiter.hpp"

#include <sched.h>

namespace ucg {
namespace {

// Counted since data last moved. Pauses come some 30 ns apart, or a system call apart over TCP.
constexpr unsigned pauses_before_yield = 2048;
constexpr unsigned yields_of_a_long_wait = 128;
// Where ranks share CPUs, a wait of milliseconds is usual, and waking a sleeper costs its peer.
constexpr unsigned yields_before_sleep = 16384;
// The host's messages wake nobody, so it gets a turn after each sleep.
constexpr std::chrono::milliseconds longest_sleep{1};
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
  if (network != nullptr && network->activity() != activity_) {
    activity_ = network->activity();
    idle_pauses_ = 0;
    if (sleeper_) wake_up();
  }
  ++pauses_;
  if (++idle_pauses_ > yields_of_a_long_wait && is_time_to_sleep() && sleep()) return false;
  const unsigned pauses = peers.oversubscribed() ? pauses_ : idle_pauses_;
  const bool yields =
      peers.oversubscribed() || context_.waiters > 1 || pauses > pauses_before_yield;
  const bool is_callers_turn =
      pauses % (yields ? yields_between_caller_turns : spins_between_caller_turns) == 0;
  if (!yields && !is_callers_turn) return true;
  context_.unlocked([&] {
    if (is_callers_turn) context_.let_caller_work();
    if (yields) sched_yield();
  });
  if (peers.oversubscribed() && network->arena() != nullptr) network->arena()->note_cpu();
  return pauses < (peers.oversubscribed() ? yields_of_a_long_wait : pauses_before_yield);
}

bool ProgressWaiter::is_time_to_sleep() const {
  const bool shares_cpus = context_.peers().oversubscribed();
  const WaitMode mode = may_sleep ? context_.settings().wait : WaitMode::spin;
  if (mode == WaitMode::sleep) return shares_cpus || idle_pauses_ > pauses_before_yield;
  return mode == WaitMode::automatic && shares_cpus && idle_pauses_ > yields_before_sleep;
}

// Returns false if the caller must first look again.
bool ProgressWaiter::sleep() {
  if (!sleeper_) sleeper_.emplace();
  Sleeper& sleeper = *sleeper_;
  if (!context_.may_sleep(sleeper, Work::requests)) return false;
  context_.unlocked([&] {
    context_.let_caller_work();
    sleeper.sleep(longest_sleep);
  });
  return true;
}

void ProgressWaiter::wake_up() {
  sleeper_.reset();
  if (Network* network = context_.peers().network()) network->stop_listening();
}

}  // namespace ucg
