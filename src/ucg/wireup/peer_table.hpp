// This process and all that it has met. Each is kept once, however many groups it is in.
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

// Names an exchange of cards that succeeded. All who name the same one know each other.
struct Meeting {
  ProcessId first_member = 0;
  std::uint64_t its_serial = 0;

  bool operator==(const Meeting&) const = default;
};

// What a member tells the others in every group.
struct Badge {
  ProcessId process;
  std::uint64_t serial;             // of the badge, among those of its process
  std::array<Meeting, 2> meetings;  // its largest and its latest
  std::uint32_t card_bytes;
  Hints hints;
  std::array<std::uint8_t, 3> unused{};
};

class Directory {
 public:
  Directory(const Settings& settings, bool detects_failures);

  // The first call counts.
  void place_in_job(Rank launcher_rank, Rank launcher_size);
  Rank launcher_rank() const { return launcher_ ? launcher_->rank : 0; }
  Rank ranks_on_node = 0;  // if the caller has told

  // The first call starts UCP, and throws if it cannot.
  Network& start_network();
  // If UCP cannot start, the card says so.
  const std::vector<std::byte>& own_card();
  Badge new_badge(const Hints& hints);
  static bool have_met(std::span<const Badge> badges);

  // Throws Error, with the same message on every member.
  void meet(std::span<const Badge> badges, std::span<const Card> cards);
  Members members(std::span<const ProcessId> ids, Rank rank);
  // Null for a stranger.
  Link* link_to(ProcessId id);

  // Frees all that is held for processes that have left, and what it can for the others. Those
  // that are `needed` are left alone.
  void release_all_but(const std::unordered_set<ProcessId>& needed);

  // Nothing may be sent afterwards.
  void say_goodbye();
  // The worst of all links'.
  Link::Parting parting();
  // Gives up what is under way.
  void close();

  Network* network() const { return network_.get(); }
  // Whether some processes that have met must take turns on a CPU.
  bool crowded() const { return crowded_; }

 private:
  struct Launcher {
    Rank rank, size;
  };
  struct Process {
    Whereabouts whereabouts;
    Place place;
    std::optional<Link> link;  // none to this process
  };

  void check_pretend_layout() const;
  void check_placement(std::span<const Card> cards) const;
  void add(ProcessId id, const Card& card, const Place& own_place);
  Place place_of(const Card::Facts& facts) const;

  const Settings& settings_;
  const bool detects_failures_;
  const ProcessId id_;
  std::optional<Launcher> launcher_;
  Whereabouts whereabouts_;
  std::vector<std::byte> own_card_;
  std::unique_ptr<Network> network_;  // outlives the links
  std::unordered_map<ProcessId, Process> processes_;
  std::uint64_t badges_made_ = 0;
  Meeting largest_meeting_, latest_meeting_;
  std::size_t largest_meeting_size_ = 0;
  bool crowded_ = false;
};

}  // namespace ucg
