// Through Hydra, in the lines of PMI 1. MPICH does not export its own client.
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>

#include "mpi/core/no_destructor.hpp"
#include "mpi/launcher.h"
#include "mpi/preload/presence.hpp"

namespace ucg::mpi::presence {
namespace {

int hydra = -1;
NoDestructor<std::string> store;  // " kvsname=NAME"

// Empty if Hydra does not answer.
std::string ask(std::string line) {
  line += '\n';
  if (send(hydra, line.data(), line.size(), MSG_NOSIGNAL) < 0) return {};
  std::string answer;
  for (char next = 0; next != '\n'; answer += next == '\n' ? ' ' : next)
    if (TEMP_FAILURE_RETRY(recv(hydra, &next, 1, 0)) != 1) return {};
  return answer;
}

}  // namespace

void announce() {
  const char* socket = std::getenv("PMI_FD");
  const char* rank = std::getenv("PMI_RANK");
  if (hydra >= 0 || !ucg_launcher_is_hydra() || socket == nullptr || rank == nullptr) return;
  hydra = static_cast<int>(std::strtol(socket, nullptr, 10));
  ask("cmd=init pmi_version=1 pmi_subversion=1");
  const std::string answer = ask("cmd=get_my_kvsname");
  const size_t start = answer.find(" kvsname=");
  if (start == std::string::npos) return;
  *store = answer.substr(start, answer.find(' ', start + 1) - start);
  ask("cmd=put" + *store + " key=ucg-" + rank + " value=y");
}

// A mark from another host may still be on its way through Hydra.
bool is_missing(int world_rank) {
  using namespace std::chrono_literals;
  if (store->empty()) return false;
  const std::string question = "cmd=get" + *store + " key=ucg-" + std::to_string(world_rank);
  for (auto pause = 10ms; pause < 2s; pause *= 2) {
    if (ask(question).find(" value=y ") != std::string::npos) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace ucg::mpi::presence
