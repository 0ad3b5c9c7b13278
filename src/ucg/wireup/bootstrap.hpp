// How a group's members find each other, over the caller's allgather.
//
// They first exchange group headers, and then peer infos only if some lack them. If a member
// has started no transport, all then say whether shared memory will do. If it will not, they start
// their transports and begin again.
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

class Bootstrap {
 public:
  // Starts nothing yet.
  Bootstrap(Context& context, const ucg_group_params_t& params, const Hints& hints);

  // Never waits. After UCS_OK all members are in the PeerTable. It explains its errors.
  ucs_status_t advance();
  // 0 until the first allgather has ended.
  std::uint64_t group_id() const { return group_id_; }
  bool has_new_peers() const { return has_new_peers_; }
  std::span<const ProcessId> processes() const { return processes_; }

 private:
  enum class Phase : std::uint8_t { headers, infos, verdicts, failing };

  void begin(bool needs_transport);
  void prepare(Phase phase, std::span<const std::byte> message, std::size_t bytes);
  bool gather();
  // These return true if set-up is done.
  bool take_gathered();
  bool take_headers();
  bool take_infos(std::size_t info_offset);
  bool take_verdicts();
  void compare_hints() const;
  void fail(ucs_status_t status);

  Context& context_;
  Rank rank_, size_;
  ucg_allgather_t allgather_;
  Hints hints_;
  bool single_allgather_;
  Phase phase_ = Phase::headers;
  bool gathering_ = false, has_new_peers_ = false;
  std::vector<std::byte> own_info_, mine_, all_;
  std::vector<GroupHeader> headers_;
  std::vector<ProcessId> processes_;
  std::uint64_t group_id_ = 0;
  ucs_status_t failure_ = UCS_OK;
  std::chrono::steady_clock::time_point fail_at_;
};

}  // namespace ucg
