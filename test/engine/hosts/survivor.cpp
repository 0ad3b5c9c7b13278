// Runs `collective` on `count` elements from each root, and prints "running". Rank `late` comes a
// second late for the last call. If there is a `victim`, it goes on until it prints "failed:
// STATUS", and all other ranks then do the same in a group of their own and print "recovered".
#include <fmt/core.h>

#include <thread>

#include "member.hpp"
#include "trial.hpp"

using namespace ucg::test;

namespace {

ucs_status_t run(const Member& member, const Team& team, std::uint32_t root) {
  const Trial trial({.collective = static_cast<ucg_collective_t>(member.option("collective")),
                     .size = team.size(),
                     .root = root % team.size(),
                     .count = member.option("count")},
                    team.rank());
  const ucs_status_t status = ucg_collective_run(team.group(), &trial.params());
  require(status != UCS_OK || trial.right(), "a right result or an error");
  return status;
}

void run_well(const Member& member, const Team& team) {
  for (std::uint32_t root = 0; root < team.size(); ++root) {
    if (root + 1 == team.size() && member.has_option("late") &&
        member.option("late") == team.rank())
      std::this_thread::sleep_for(std::chrono::seconds(1));
    require(run(member, team, root) == UCS_OK, "a call to succeed");
  }
}

void run_until_failure(const Member& member, const Team& team) {
  ucs_status_t status = UCS_OK;
  for (std::uint32_t call = 0; status == UCS_OK; ++call) status = run(member, team, call);
  fmt::print("failed: {}\n", ucs_status_string(status));
  require(run(member, team, 0) == status, "the group's later calls to fail alike");
}

}  // namespace

int main(int argc, char** argv) {
  const Member member(argc, argv);
  std::vector<std::uint32_t> ranks = member.everyone();
  const Team everyone(member, ranks, "everyone");
  run_well(member, everyone);
  fmt::print("running\n");
  if (!member.has_option("victim")) return 0;

  run_until_failure(member, everyone);
  if (member.rank() == member.option("victim")) return 0;
  std::erase(ranks, member.option("victim"));
  run_well(member, Team(member, ranks, "survivors"));
  fmt::print("recovered\n");
}
