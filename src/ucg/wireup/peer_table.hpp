// This process and all of its peers. Each is kept once, however many groups it is in.
#pragma once

#include <array>
#include <cstdint>
#include <forward_list>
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
#include "ucg/wireup/peer_directory.hpp"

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

  // In own_info.cpp. The first throws if it cannot.
  Network& start_transport();
  // Unless it is needed, the transport starts only if the job seems to span nodes. If something
  // cannot start, the peer info says so.
  std::vector<std::byte> own_info(bool needs_transport);

  GroupHeader new_header(const Hints& hints, std::size_t info_bytes);
  static bool know_each_other(std::span<const GroupHeader> headers);
  // Throws Error, with the same message on every member.
  void add_peers(std::span<const ProcessId> ids, std::span<const PeerInfo> infos);
  // Greets them. Returns whether this end can have a channel with each.
  bool offer_channels(std::span<const ProcessId> ids);
  // For an exchange whose members can all reach each other.
  void note_exchange(std::span<const GroupHeader> headers);

  // The ids must last.
  Members members(std::span<const ProcessId> ids, Rank rank, std::pmr::memory_resource* memory);
  // Null for this process, and for one that is not known.
  Link* link_to(ProcessId id);
  // Null also for one on another machine, unless something has needed its link.
  Link* existing_link_to(ProcessId id);

  // For a finished table that each of these processes builds. A node's first one publishes it.
  void share(const std::shared_ptr<SharedTable>& table, std::span<const ProcessId> builders);
  // Those that have been published since the last call.
  void adopt_tables() noexcept;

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
  using Directory = std::shared_ptr<const PeerDirectory>;
  using Facts = PeerInfo::Facts;
  struct Process {
    Directory directory;
    const Facts* facts;
    std::optional<Link> link;  // none to this process
  };
  struct UnsharedTable {
    std::weak_ptr<SharedTable> table;
    ProcessId publisher;
  };

  UcpContext::Options ucp_options() const {
    return {detects_failures_, launcher_size(), ranks_on_node};
  }
  Network& start_network();
  bool expects_only_neighbors() const;
  void check_simulated_layout() const;
  void check_placement(std::span<const PeerInfo> infos) const;
  void add(const Directory& directory, const PeerDirectory::Entry& entry);
  // Null for a process that is not known.
  const Facts* facts_of(ProcessId id) const;
  template <typename Visit>
  void for_each_process(Visit visit) const;
  Distance distance_to(const Facts& facts) const;
  Place place_of(const Facts& facts) const;

  const Settings& settings_;
  const bool detects_failures_;
  const ProcessId id_;
  std::optional<Launcher> launcher_;
  Locality locality_;
  std::unique_ptr<Network> network_;  // outlives the links
  // Of the exchanges that brought many, newest first. Their members on other machines join
  // `processes_` only when they get a link.
  std::forward_list<Directory> directories_;
  std::unordered_map<ProcessId, Process> processes_;
  std::unordered_set<ProcessId> released_;  // that those directories still list
  std::vector<UnsharedTable> unshared_tables_;
  std::uint64_t headers_made_ = 0;
  ExchangeId largest_exchange_, latest_exchange_;
  std::size_t largest_exchange_size_ = 0;
  bool oversubscribed_ = false;
};

}  // namespace ucg
