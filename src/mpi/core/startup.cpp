#include "mpi/core/startup.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "mpi/core/error.hpp"
#include "mpi/core/host.hpp"
#include "mpi/core/libucg.hpp"
#include "mpi/core/no_destructor.hpp"
#include "mpi/watcher.h"
#include "util/environment.hpp"
#include "util/text.hpp"

namespace ucg::mpi::startup {
namespace {

bool in_network = false;
constinit NoDestructor<std::vector<std::byte>> rules_of_rank_0;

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

void wait_politely(MPI_Request request) {
  for (int finished = 0; !finished; std::this_thread::yield())
    check(PMPI_Test(&request, &finished, MPI_STATUS_IGNORE));
}

struct Announcement {
  State state;
  bool has_rules;
};

std::vector<Announcement> announce_in_world(Announcement own) {
  int size = 0;
  check(PMPI_Comm_size(MPI_COMM_WORLD, &size));
  std::vector<Announcement> all(size);
  MPI_Request request = MPI_REQUEST_NULL;
  check(PMPI_Iallgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE,
                        MPI_COMM_WORLD, &request));
  wait_politely(request);
  return all;
}

std::vector<std::byte> read_rules() {
  void* packed = nullptr;
  std::size_t bytes = 0;
  if (libucg.rules_pack(&packed, &bytes) != UCS_OK) return {};  // then each rank tries for itself
  const std::unique_ptr<std::byte, void (*)(void*)> owned(static_cast<std::byte*>(packed),
                                                          std::free);
  return {owned.get(), owned.get() + bytes};
}

void broadcast(std::vector<std::byte>& data) {
  int bytes = static_cast<int>(data.size());
  MPI_Request request = MPI_REQUEST_NULL;
  check(PMPI_Ibcast(&bytes, 1, MPI_INT, 0, MPI_COMM_WORLD, &request));
  wait_politely(request);
  data.resize(bytes);
  check(PMPI_Ibcast(data.data(), bytes, MPI_BYTE, 0, MPI_COMM_WORLD, &request));
  wait_politely(request);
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
  int rank = 0;
  check(PMPI_Comm_rank(MPI_COMM_WORLD, &rank));
  if (rank == 0 && own.state < State::turned_off) *rules_of_rank_0 = read_rules();
  const std::vector<Announcement> announced =
      announce_in_world({own.state, !rules_of_rank_0->empty()});
  if (announced.front().has_rules) broadcast(*rules_of_rank_0);
  std::vector<State> all(announced.size());
  std::ranges::transform(announced, all.begin(), &Announcement::state);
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

std::vector<std::byte> take_rules() { return std::exchange(*rules_of_rank_0, {}); }

}  // namespace ucg::mpi::startup
