// Failure detection: finds out that an awaited member is lost or has given up, and passes that on.
//
// A member whose group fails tells those that it has links with. A member that has waited for long
// also asks, since the one that it awaits may have failed before the two ever talked.
#pragma once

#include <ucs/type/status.h>

#include <chrono>
#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "ucg/directory.hpp"

namespace ucg {

class Group;

// Why a group has failed, according to the member that found out first.
struct Failure {
  static constexpr Rank nobody = ~Rank{0};

  std::string describe() const;

  ucs_status_t status = UCS_OK;
  Rank finder = nobody;
  Rank lost = nobody;
};

class Sentry {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds time_between_patrols{200};

  explicit Sentry(Directory& directory) : directory_(directory) {}

  // Takes in notices, and answers questions. It is cheap to call often.
  void listen() {
    if (Clock::now() >= next_poll_) listen_now();
  }
  // Returns one of these members that is lost, or else asks them whether the group has failed.
  std::optional<Rank> patrol(const Group& group, std::span<const Rank> awaited);

  const Failure* failure_of(const Group& group) const;
  // The first failure counts.
  void record(const Group& group, const Failure& failure);
  // For a group that has just failed here.
  void announce(const Group& group) noexcept;
  // Whether word of a failure still needs this process in order to get out. Soon false regardless.
  bool is_announcing() noexcept;

 private:
  // A group has another id in each process.
  struct Notice {
    std::uint64_t your_group = 0;
    Failure failure;      // UCS_OK in a question
    ProcessId asker = 0;  // of a question
    std::uint64_t askers_group = 0;
  };
  struct Letter {
    Notice notice;
    Transfer transfer;

    void send(Link& link) { transfer = link.send_notice(std::as_bytes(std::span(&notice, 1))); }
  };

  void listen_now();
  void take(const Notice& notice);
  void tell(Link& link, std::uint64_t its_group, const Failure& failure);

  Directory& directory_;
  std::unordered_map<std::uint64_t, Failure> failures_;  // kept after their groups are gone
  Letter incoming_;
  std::unordered_map<const Link*, Letter> questions_;  // the latest to each peer
  std::list<Letter> announcements_;
  Clock::time_point next_poll_, announce_until_;
};

}  // namespace ucg
