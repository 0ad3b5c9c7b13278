// Whether UCG takes part in a job at all. Where it cannot, the job runs on the host alone.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace ucg::mpi::startup {

// By UCX_BUILTIN_ENABLE in the environment. UCG then loads nothing more, and says nothing.
bool is_turned_off();

// Lasts for the host's start. The host's UCX would warn that nobody uses UCG's variables.
class HiddenSettings {
 public:
  HiddenSettings();
  HiddenSettings(const HiddenSettings&) = delete;
  ~HiddenSettings();

 private:
  std::map<std::string, std::string> settings_;
};

// These two come after the host's start, and load the engine. They return whether UCG serves the
// job, and otherwise one rank has said why not.

// Collective on the world.
bool admit_world();
// For a program with Sessions alone, whose ranks cannot ask each other.
bool admit_process();

// Whether the host of every rank runs collectives in the network.
bool host_is_in_network();

// Those that rank 0 has packed for the world. Empty if there are none, or if they have been taken.
std::vector<std::byte> take_rules();

}  // namespace ucg::mpi::startup
