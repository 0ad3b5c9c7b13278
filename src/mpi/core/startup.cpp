#include "mpi/core/startup.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <thread>
#include <vector>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/libucg.hpp"
#include "mpi/watcher.h"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace ucg::mpi::startup {
namespace {

bool in_network = false;

enum class State : std::uint8_t { ready, ready_in_network, turned_off, unable };

struct Verdict {
  State state;
  std::string reason = {};
};

Verdict examine() {
  if (host::tolerates_faults())
    return {State::unable, "the job has fault tolerance (ULFM) on, which UCG would take away"};
  try {
    libucg.load();
  } catch (const std::runtime_error& error) {
    return {State::unable, error.what()};
  }
  if (libucg.setting("ENABLE") == "n")
    return {State::turned_off, "UCX_BUILTIN_ENABLE=n holds for some ranks"};
  return {host::uses_sharp() ? State::ready_in_network : State::ready};
}

std::vector<State> states_in_world(State own) {
  int size = 0;
  check(PMPI_Comm_size(MPI_COMM_WORLD, &size));
  std::vector<State> all(size);
  MPI_Request request = MPI_REQUEST_NULL;
  check(PMPI_Iallgather(&own, 1, MPI_BYTE, all.data(), 1, MPI_BYTE, MPI_COMM_WORLD, &request));
  for (int finished = 0; !finished; std::this_thread::yield())
    check(PMPI_Test(&request, &finished, MPI_STATUS_IGNORE));
  return all;
}

bool admit(const Verdict& own, const std::vector<State>& all, bool is_first) {
  const State worst = std::ranges::max(all);
  if (worst >= State::turned_off) {
    ucg_stay_out(printable(own.reason).c_str(),
                 is_first && std::ranges::count(all, State::turned_off) != std::ssize(all));
    return false;
  }
  ucg_tell_watcher("");
  const auto [variable, file] = host::tuning_file();
  if (is_first && !file.empty() && libucg.setting("RULES").empty())
    std::fprintf(stderr,
                 "UCG: its own choices override those in %s. Set UCX_BUILTIN_RULES=%s to have it "
                 "follow them\n",
                 variable.c_str(), shell_word(file).c_str());
  return true;
}

}  // namespace

bool is_turned_off() {
  static const bool off = parse_yes_or_no(from_environment("UCX_BUILTIN_ENABLE")) == false;
  return off;
}

HiddenSettings::HiddenSettings() {
  is_turned_off();
  settings_ = settings_in_environment();
  for (const auto& [name, value] : settings_) unsetenv(name.c_str());
}

HiddenSettings::~HiddenSettings() {
  for (const auto& [name, value] : settings_) setenv(name.c_str(), value.c_str(), 1);
}

bool admit_world() {
  const Verdict own = examine();
  const std::vector<State> all = states_in_world(own.state);
  int rank = 0;
  check(PMPI_Comm_rank(MPI_COMM_WORLD, &rank));
  in_network = std::ranges::count(all, State::ready_in_network) == std::ssize(all);
  const State worst = std::ranges::max(all);
  const auto speaker = worst >= State::turned_off ? std::ranges::find(all, worst) - all.begin() : 0;
  return admit(own, all, rank == speaker);
}

bool admit_process() {
  const Verdict own = examine();
  return admit(own, {own.state}, ucg_launcher_rank() <= 0);
}

bool host_is_in_network() { return in_network; }

}  // namespace ucg::mpi::startup
