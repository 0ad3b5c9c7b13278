// This process and all of its peers. Each is kept once, however many groups it is in.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "builtin/module.hpp"
#include "topo/locality.hpp"
#include "transport/link.hpp"
#include "transport/network.hpp"
#include "ucg/config/hints.hpp"
#include "ucg/config/settings.hpp"
#include "ucg/wireup/peer_info.hpp"

namespace ucg {

// Names an exchange of peer infos that succeeded. All who name the same one know each other.
struct ExchangeId {
  ProcessId first_member = 0;
  std::uint64_t its_serial = 0;

  bool operator==(const ExchangeId&) const = default;
};

// What a member tells the others in every group.
struct GroupHeader {
  ProcessId process;
  std::uint64_t serial;                 // of the group header, among those of its process
  std::array<ExchangeId, 2> exchanges;  // its largest and its latest
  std::uint32_t info_bytes;
  Hints hints;
  std::array<std::uint8_t, 2> unused{};
};

class PeerTable {
 public:
  PeerTable(const Settings& settings, bool detects_failures);

  // The first call counts.
  void place_in_job(Rank launcher_rank, Rank launcher_size);
  Rank launcher_rank() const { return launcher_ ? launcher_->rank : 0; }
  Rank launcher_size() const { return launcher_ ? launcher_->size : 0; }
  Rank ranks_on_node = 0;  // if the caller has told

  // The first call starts UCP, and throws if it cannot.
  Network& start_network();
  // If UCP cannot start, the peer info says so.
  const std::vector<std::byte>& own_info();
  GroupHeader new_header(const Hints& hints);
  static bool know_each_other(std::span<const GroupHeader> headers);

  // Throws Error, with the same message on every member.
  void add_peers(std::span<const GroupHeader> headers, std::span<const PeerInfo> infos);
  Members members(std::span<const ProcessId> ids, Rank rank);
  // Null for a process that is not known.
  Link* link_to(ProcessId id);

  // For messages and the report. A process that is not known counts as this one.
  ProcessId id() const { return id_; }
  Rank launcher_rank_of(ProcessId id) const;
  // Such as "world rank 5 (host H, pid P)".
  std::string describe(ProcessId id);
  std::vector<std::string> hosts_by_launcher_rank() const;
  // In an order that all processes share, which is the launcher's within a job.
  bool comes_before(ProcessId one, ProcessId other) const;
  ProcessId first_process_but(ProcessId excluded) const;
  bool all_record(std::span<const ProcessId> ids) const;

  // Frees all that is held for processes that have left, and what it can for the others. Those
  // that are `needed` are left alone.
  void release_all_but(const std::unordered_set<ProcessId>& needed);

  // Nothing may be sent afterwards.
  void disconnect();
  // The worst of all links'.
  Link::DisconnectState disconnect_state();
  // Gives up what is under way.
  void close();

  Network* network() const { return network_.get(); }
  // Whether some of these processes must take turns on a CPU.
  bool oversubscribed() const { return oversubscribed_; }

 private:
  struct Launcher {
    Rank rank, size;
  };
  struct Process {
    Locality locality;
    Place place;
    const std::string* host;
    Rank launcher_rank;
    bool records;
    std::optional<Link> link;  // none to this process
  };

  void check_simulated_layout() const;
  void check_placement(std::span<const PeerInfo> infos) const;
  void add(ProcessId id, const PeerInfo& info, const Place& own_place);
  Place place_of(const PeerInfo::Facts& facts) const;

  const Settings& settings_;
  const bool detects_failures_;
  const ProcessId id_;
  std::optional<Launcher> launcher_;
  Locality locality_;
  std::vector<std::byte> own_info_;
  std::unique_ptr<Network> network_;  // outlives the links
  std::unordered_map<ProcessId, Process> processes_;
  std::unordered_set<std::string> hosts_;
  std::uint64_t headers_made_ = 0;
  ExchangeId largest_exchange_, latest_exchange_;
  std::size_t largest_exchange_size_ = 0;
  bool oversubscribed_ = false;
};

}  // namespace ucg
