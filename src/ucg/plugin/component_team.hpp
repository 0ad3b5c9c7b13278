// A group's use of a component other than builtin. Members agree on all that may differ among them:
// whether it loads, whether its team comes about, and whether it serves a call.
#pragma once

#include <ucg/component.h>

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "ucg/arguments.hpp"

namespace ucg {

class Group;

// Whoever calls a member holds the context's lock.
class ComponentTeam {
 public:
  // Waits for the other members.
  ComponentTeam(Group& group, ComponentId id);
  ComponentTeam(const ComponentTeam&) = delete;
  ComponentTeam& operator=(const ComponentTeam&) = delete;

  // Returns false, on all members and with no data moved, if the component does not serve the call.
  // Throws Error if the call breaks off.
  bool run(const Arguments& arguments);
  // Between calls, peers may still need this member's help.
  void progress();

 private:
  enum class Vote : std::uint8_t { working, gathering, done, failed };

  void create_team(ComponentId id);
  ucs_status_t work_on_team();
  bool vote_on_team(Vote mine);
  static ucs_status_t allgather(const void* mine, void* all, std::size_t bytes, void* self);
  void gather(const void* mine, void* all, std::size_t bytes);
  std::vector<Vote> vote(Vote mine);
  ucs_status_t wait(ucs_status_t status);
  ucg_component_call_t call_for(const Arguments& arguments);
  bool prepare(const ucg_component_call_t& call);

  Group& group_;
  const ucg_component_t* component_ = nullptr;
  ucg_team_params_t params_;
  bool creating_ = true;
  std::unique_ptr<void, void (*)(void*)> team_{nullptr, nullptr};  // on all members, or on none
  bool busy_ = false;
  std::map<std::tuple<ucg_collective_t, std::size_t, ucg_type_t, ucg_op_t, ucs_memory_type_t>, bool>
      serves_;
  std::vector<std::byte> copy_;  // of what a call in place would read and write at once
};

}  // namespace ucg
