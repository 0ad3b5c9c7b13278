#include "ucg/fault/failure_detector.hpp"

#include <algorithm>
#include <cstring>

#include "ucg/context.hpp"
#include "util/log.hpp"
#include "util/polling.hpp"

namespace ucg {
namespace {

static_assert(sizeof(Notice) <= sizeof(Control::Payload));

// A peer that is busy elsewhere may not take a notice for a long time. It will ask.
constexpr std::chrono::milliseconds time_to_announce{250};
// In a larger group, members that this one has never talked to are left to ask.
constexpr Rank most_told_unasked = 128;
constexpr std::size_t most_remembered = 1024;

void send(Link& link, const Notice& notice) {
  link.send_notice(std::as_bytes(std::span(&notice, 1)));
}

}  // namespace

void FailureDetector::listen_now(Time now) {
  listened_ = now;
  Network* network = context_.peers().network();
  if (network == nullptr) return;
  constexpr int most_polls = 16;  // a connection takes several
  for (int polls = 0; polls < most_polls && network->poll_all();) ++polls;
  while (const std::optional<Control> control = network->take_control()) take(*control);
  context_.watchdog().advance(now);
  context_.peers().adopt_tables();
}

void FailureDetector::take(const Control& control) {
  Link* sender = context_.peers().link_to(control.sender);
  if (control.kind == PacketHeader::Kind::disconnect) {
    if (sender != nullptr) sender->disconnect();
    return;
  }
  if (control.kind == PacketHeader::Kind::diagnosis) {
    context_.watchdog().take(control.sender, control.payload, listened_);
    return;
  }
  Notice notice;
  std::memcpy(static_cast<void*>(&notice), control.payload.data(), sizeof notice);
  switch (notice.kind) {
    case Notice::Kind::query:
      if (sender != nullptr) answer(*sender, notice);
      break;
    case Notice::Kind::call_ended:
      if (ended_.size() == most_remembered) ended_.pop_front();
      ended_.push_back(notice);
      break;
    case Notice::Kind::group_failed: failures_.try_emplace(notice.call.group, notice); break;
    case Notice::Kind::blame:
      if (Report* report = context_.report())
        report->lateness().blame(notice.call.hash(), Time(notice.summary.bytes),
                                 std::chrono::steady_clock::now());
      break;
  }
}

void FailureDetector::answer(Link& asker, const Notice& query) {
  if (const auto failed = failures_.find(query.call.group); failed != failures_.end()) {
    tell(asker, failed->second);
    return;
  }
  const std::optional<ucs_status_t> status =
      std::ranges::count(retired_, query.call.group) > 0 ? UCS_OK : context_.answer(query);
  if (status)
    send(asker, {.call = query.call,
                 .rank = query.subject,
                 .status = *status,
                 .kind = Notice::Kind::call_ended});
}

void FailureDetector::ask(Link& link, const Notice& query) {
  if (link.is_flushed()) send(link, query);
}

void FailureDetector::blame(Link& link, const CallId& call, Time waited) {
  ask(link, {.call = call,
             .summary = {.bytes = static_cast<std::uint64_t>(waited.count())},
             .kind = Notice::Kind::blame});
}

void FailureDetector::take_ended(const CallId& call, std::vector<Notice>& ended) {
  const auto is_of_call = [&call](const Notice& notice) { return notice.call == call; };
  std::ranges::copy_if(ended_, std::back_inserter(ended), is_of_call);
  std::erase_if(ended_, is_of_call);
}

const Notice* FailureDetector::failure_of(const Group& group) const {
  const auto known = failures_.find(group.id());
  return known != failures_.end() ? &known->second : nullptr;
}

void FailureDetector::announce_end(const Group& group, const CallId& call,
                                   ucs_status_t status) noexcept {
  try {
    announce(
        group,
        {.call = call, .rank = group.rank(), .status = status, .kind = Notice::Kind::call_ended});
  } catch (...) {
    explain_current_exception("cannot tell all other ranks of the failure");
  }
}

void FailureDetector::announce_failure(const Group& group, ucs_status_t status,
                                       Rank lost) noexcept {
  try {
    const Notice notice{.call = {group.id()},
                        .rank = group.rank(),
                        .subject = lost,
                        .status = status,
                        .kind = Notice::Kind::group_failed};
    announce(group, failures_.try_emplace(group.id(), notice).first->second);
  } catch (...) {
    explain_current_exception("cannot tell all other ranks of the failure");
  }
}

void FailureDetector::announce(const Group& group, const Notice& notice) {
  const bool tells_all =
      notice.kind == Notice::Kind::call_ended && group.size() <= most_told_unasked;
  for (Rank rank = 0; rank < group.size(); ++rank) {
    Link* link = tells_all ? group.link_to(rank) : group.existing_link_to(rank);
    if (link != nullptr && (tells_all || link->is_in_use()) && !link->peer_is_lost())
      tell(*link, notice);
  }
}

void FailureDetector::tell(Link& link, const Notice& notice) {
  send(link, notice);
  if (link.is_flushed()) return;
  announcing_.push_back(&link);
  announce_until_ = coarse_now() + time_to_announce;
}

bool FailureDetector::is_announcing() noexcept {
  if (announcing_.empty()) return false;
  try {
    listen_now(coarse_now());
  } catch (...) {
    explain_current_exception("cannot hear of other ranks' failures");
  }
  std::erase_if(announcing_, [](Link* link) { return link->is_flushed(); });
  if (listened_ >= announce_until_) announcing_.clear();
  return !announcing_.empty();
}

void FailureDetector::retire(const Group& group) noexcept {
  retired_[retirements_++ % retired_.size()] = group.id();
}

}  // namespace ucg
