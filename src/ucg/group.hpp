// A set of processes that call collectives together.
#pragma once

#include <ucg/ucg.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "builtin/component.hpp"
#include "transport/message.hpp"
#include "ucg/delegation.hpp"
#include "ucg/hints.hpp"
#include "ucg/roster.hpp"
#include "ucg/setup.hpp"

namespace ucg {

class Context;

// Collectives that run one after another, in the same order on all members. Different lanes run
// side by side. This needs no sequence numbers, so none can wrap around.
struct Lane {
  std::uint32_t number = 0;
  std::uint64_t posted = 0, ended = 0;
  std::uint64_t lead = 0;  // how far one member may be ahead of another, in bytes

  // What `lead` becomes with this call. Beyond `most_lead`, a barrier must come first.
  [[gnu::always_inline]] std::uint64_t lead_after(const Call& call) const {
    const CollectiveTraits& traits = traits_of(call.collective);
    if (traits.synchronizes) return 0;
    if (traits.geometry == Geometry::private_counts) return lead + unknown_weight;
    return lead + std::clamp<std::uint64_t>(call.bytes, least_weight, early_bytes_limit);
  }

  static constexpr std::uint64_t most_lead = 16 << 20U;
  static constexpr std::uint64_t least_weight = 16 << 10U;
  static constexpr std::uint64_t unknown_weight = 256 << 10U;
};

class Group {
 public:
  // Starts nothing yet. Throws Error if a parameter is wrong.
  Group(Context& context, const ucg_group_params_t& params);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  // Never waits. Returns true when set-up has ended, well or badly.
  bool advance_setup();
  // UCS_INPROGRESS during set-up. After a failure that may have left messages behind, that failure.
  ucs_status_t status() const { return status_; }
  // For a catch block: explains the failure of a call, and fails the group with it.
  void break_off(Collective collective) noexcept;

  Context& context() const { return context_; }
  Rank rank() const { return rank_; }
  Rank size() const { return size_; }
  // This process's own, which no other of its groups with several members has.
  std::uint64_t id() const { return id_; }
  // Null for this member, and until set-up has succeeded.
  Link* link_to(Rank rank) const { return roster_ ? roster_->members.links[rank] : nullptr; }
  // Only after set-up.
  std::uint64_t id_at(Rank rank) const { return first_sender_ids_[rank]; }
  Decisions& decisions() { return roster_->decisions; }
  Tags tags_of(const Lane& lane) const { return {first_sender_ids_.data(), rank_, lane.number}; }

  const Hints& hints() const { return hints_; }
  bool set_hint(Collective collective, const char* text);
  bool hints_need_comparing() const { return hints_changed_; }
  void hints_compared() { hints_changed_ = false; }
  bool goes_to_host(Collective collective) const { return goes_to_host_[index_of(collective)]; }
  // The rule, if any, that sends a call to the host on every layout.
  const Rule* host_rule(const Call& call) const;
  // Whether a call can begin on its schedule with nothing to wait for or compare first.
  bool is_clear_for(Collective collective) const {
    return status_ == UCS_OK && !hints_changed_ && !goes_to_host(collective);
  }
  // For messages.
  std::string describe(Collective collective) const;
  // The decision has a tally.
  void record(const Call& call, const Decision& decision, Seconds took, Seconds longest_stall);
  void record_host_call(const Call& call, const Rule* rule);

  Lane& blocking_lane() { return blocking_lane_; }
  Lane& next_non_blocking_lane();
  // Nothing if the group has used them all.
  std::optional<Lane> new_persistent_lane();

  // The first call for each waits for the other members.
  Delegation& delegation(Delegate delegate);
  void tend_delegations();

  const char* last_algorithm = nullptr;
  // The handle, the set-up and each request count as one. The context frees it at zero.
  unsigned users = 1;
  std::list<Group>::iterator position;

 private:
  static constexpr std::size_t non_blocking_lane_count = 16;

  void derive(const ucg_group_params_t& params);
  bool connect();
  ucs_status_t set_up_with_others(Setup& setup);
  ucs_status_t set_up_alone();
  void fail(ucs_status_t status) noexcept;

  Context& context_;
  Rank rank_, size_;
  ucs_status_t status_ = UCS_INPROGRESS;
  Hints hints_;
  bool hints_changed_ = false;
  std::array<bool, collective_count> goes_to_host_{};
  Lane blocking_lane_;
  std::shared_ptr<Roster> roster_;
  std::vector<std::uint64_t> first_sender_ids_;

  std::array<Lane, non_blocking_lane_count> non_blocking_lanes_;
  std::size_t non_blocking_calls_ = 0;
  std::uint32_t next_persistent_lane_ = 1 + non_blocking_lane_count;
  std::uint64_t id_ = 0, agreed_id_ = 0;
  bool connects_ = false;
  std::string name_;
  Timesheet::Page* page_ = nullptr;
  std::array<std::unique_ptr<Delegation>, 2> delegations_;
  std::optional<Setup> setup_;
  void (*ready_)(ucs_status_t, void*) = nullptr;
  void* ready_arg_ = nullptr;
};

}  // namespace ucg
