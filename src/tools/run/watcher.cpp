#include "tools/run/watcher.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <string>

#include "mpi/watcher.h"
#include "util/log.hpp"
#include "util/random_id.hpp"

namespace ucg::run {
namespace {

// Returns false if UCG has started, or has said why not.
bool listen_to(int connection, std::string& reason) {
  ucred sender{};
  socklen_t length = sizeof sender;
  std::array<char, UCG_LONGEST_REASON + 1> text{};
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &sender, &length) == 0 &&
      sender.uid == geteuid() && recv(connection, text.data(), UCG_LONGEST_REASON, 0) > 0)
    reason = text.data();
  close(connection);
  return !reason.empty();
}

[[noreturn]] void watch(int listener, int job) {
  // The launcher waits for the job's pipes and sockets to close.
  constexpr int own_listener = STDIN_FILENO;
  constexpr int own_job = STDOUT_FILENO;
  dup2(listener, own_listener);
  dup2(job, own_job);
  closefrom(STDERR_FILENO + 1);
  std::string reason =
      "no process of it started MPI from a shared library. It may have no MPI, be linked "
      "statically, or have dropped LD_PRELOAD";
  std::array<pollfd, 2> events = {{{own_listener, POLLIN}, {own_job, POLLIN}}};
  while (poll(events.data(), events.size(), -1) > 0 && events.front().revents != 0)
    if (!listen_to(accept(own_listener, nullptr, nullptr), reason)) _exit(EXIT_SUCCESS);
  say("the job has ended without UCG having started: " + reason);
  _exit(EXIT_SUCCESS);
}

}  // namespace

void start_watcher() {
  const std::string name = "ucg-run-" + std::to_string(random_id());
  const sockaddr_un address = ucg_watcher_address(name.c_str());
  const int job = static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0));
  const int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (job <= STDERR_FILENO || listener < 0 ||
      bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0)
    return;
  // As a grandchild, it is no business of the program's.
  const pid_t child = fork();
  if (child == 0) {
    if (fork() == 0) watch(listener, job);
    _exit(EXIT_SUCCESS);
  }
  if (child > 0) waitpid(child, nullptr, 0);
  setenv(UCG_WATCHER_VARIABLE, name.c_str(), 1);
}

}  // namespace ucg::run
