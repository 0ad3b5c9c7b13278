// Finds out that an awaited member has left a call, has failed or is lost, and passes that on.
//
// A member whose call or group fails tells the others. A member that has waited for long also asks,
// since the one that it awaits may not know that anything is wrong.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "transport/link.hpp"
#include "ucg/fault/notice.hpp"

namespace ucg {

class Context;
class Group;

class FailureDetector {
 public:
  using Time = std::chrono::nanoseconds;  // from coarse_now

  explicit FailureDetector(Context& context) : context_(context) {}

  // Takes in notices, and answers queries, if the clock has ticked since it last did.
  void listen(Time now) {
    if (now != listened_) listen_now(now);
  }
  void listen_now(Time now);
  // Does nothing while the latest notice to this peer has not left.
  static void ask(Link& link, const Notice& query);
  static void blame(Link& link, const CallId& call, Time waited);

  // Removes the notices of members that have ended the call, and appends them to `ended`.
  void take_ended(const CallId& call, std::vector<Notice>& ended);
  // Null if none is known.
  const Notice* failure_of(const Group& group) const;

  // For a call that has failed here.
  void announce_end(const Group& group, const CallId& call, ucs_status_t status) noexcept;
  // For a group that has failed here, or whose member `lost` is. The first failure counts.
  void announce_failure(const Group& group, ucs_status_t status,
                        Rank lost = Notice::nobody) noexcept;
  // Whether word of a failure still needs this process in order to get out. Soon false regardless.
  bool is_announcing() noexcept;

  // All calls of a group that is gone count as ended.
  void retire(const Group& group) noexcept;
  // Before links are released.
  void forget_links() { announcing_.clear(); }

 private:
  void take(const Control& control);
  void answer(Link& asker, const Notice& query);
  void announce(const Group& group, const Notice& notice);
  void tell(Link& link, const Notice& notice);

  Context& context_;
  std::unordered_map<std::uint64_t, Notice> failures_;  // kept after their groups are gone
  std::deque<Notice> ended_;                   // the latest; a query brings a lost one back
  std::array<std::uint64_t, 1024> retired_{};  // the latest, in a ring
  std::size_t retirements_ = 0;
  std::vector<Link*> announcing_;
  Time listened_{0}, announce_until_{0};
};

}  // namespace ucg
