// How a group's members find each other, over the caller's allgather.
//
// They first exchange badges, and then cards only if some have never met.
#pragma once

#include <ucg/ucg.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ucg/config/hints.hpp"
#include "ucg/wireup/peer_table.hpp"

namespace ucg {

class Context;

class Setup {
 public:
  // Starts nothing yet.
  Setup(Context& context, const ucg_group_params_t& params, const Hints& hints);

  // Never waits. After UCS_OK all members have met; an error has been explained to the user.
  ucs_status_t advance();
  // 0 until the first allgather has ended.
  std::uint64_t group_id() const { return group_id_; }
  bool has_met_strangers() const { return has_met_strangers_; }
  std::span<const Badge> badges() const { return badges_; }

 private:
  enum class Phase : std::uint8_t { badges, cards, failing };

  bool gather();
  void take_badges();
  bool introduce(std::size_t card_offset);
  void compare_hints() const;
  void fail(ucs_status_t status);

  Context& context_;
  Rank rank_, size_;
  ucg_allgather_t allgather_;
  bool single_allgather_;
  Phase phase_ = Phase::badges;
  bool gathering_ = false, has_met_strangers_ = false;
  std::vector<std::byte> mine_, all_;
  std::vector<Badge> badges_;
  std::uint64_t group_id_ = 0;
  ucs_status_t failure_ = UCS_OK;
  std::chrono::steady_clock::time_point fail_at_;
};

}  // namespace ucg
