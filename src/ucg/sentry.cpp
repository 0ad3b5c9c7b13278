#include "ucg/sentry.hpp"

#include <fmt/core.h>

#include "ucg/group.hpp"
#include "ucg/log.hpp"

namespace ucg {
namespace {

constexpr std::chrono::microseconds time_between_polls{500};
// A peer that is busy elsewhere may not take a notice for a long time. It will ask.
constexpr std::chrono::milliseconds time_to_announce{250};

}  // namespace

std::string Failure::describe() const {
  if (lost != nobody) return fmt::format("rank {} has died or cannot be reached", lost);
  return fmt::format("rank {} has given up: {}", finder, ucs_status_string(status));
}

void Sentry::listen_now() {
  Network* network = directory_.network();
  if (network == nullptr) return;
  next_poll_ = Clock::now() + time_between_polls;

  Worker& worker = network->worker();
  worker.progress();
  while (incoming_.transfer.finished()) {
    const Notice arrived = std::exchange(incoming_.notice, {});  // at first, a question from nobody
    incoming_.transfer =
        worker.receive(notice_tag, std::as_writable_bytes(std::span(&incoming_.notice, 1)));
    take(arrived);
  }
}

void Sentry::take(const Notice& notice) {
  if (notice.failure.status != UCS_OK) {
    failures_.try_emplace(notice.your_group, notice.failure);
    return;
  }
  const auto known = failures_.find(notice.your_group);
  Link* asker = directory_.link_to(notice.asker);
  if (known != failures_.end() && asker != nullptr)
    tell(*asker, notice.askers_group, known->second);
}

std::optional<Rank> Sentry::patrol(const Group& group, std::span<const Rank> awaited) {
  for (const Rank rank : awaited) {
    Link& link = *group.link_to(rank);
    if (link.peer_is_lost()) return rank;
    Letter& question = questions_[&link];
    if (!question.transfer.over()) continue;
    question.notice = {.your_group = group.id_at(rank),
                       .asker = directory_.network()->id(),
                       .askers_group = group.id()};
    question.send(link);
  }
  return std::nullopt;
}

const Failure* Sentry::failure_of(const Group& group) const {
  const auto known = failures_.find(group.id());
  return known != failures_.end() ? &known->second : nullptr;
}

void Sentry::record(const Group& group, const Failure& failure) {
  failures_.try_emplace(group.id(), failure);
}

void Sentry::announce(const Group& group) noexcept {
  try {
    record(group, {.status = group.status(), .finder = group.rank()});
    for (Rank rank = 0; rank < group.size(); ++rank)
      if (Link* link = group.link_to(rank); link != nullptr && link->is_in_use())
        tell(*link, group.id_at(rank), *failure_of(group));
  } catch (...) {
    explain_current_exception("cannot tell all other ranks of the failure");
  }
}

void Sentry::tell(Link& link, std::uint64_t its_group, const Failure& failure) {
  announcements_.emplace_back(Letter{{.your_group = its_group, .failure = failure}}).send(link);
  announce_until_ = Clock::now() + time_to_announce;
}

bool Sentry::is_announcing() noexcept {
  try {
    listen_now();
  } catch (...) {
    explain_current_exception("cannot hear of other ranks' failures");
  }
  announcements_.remove_if([](Letter& letter) { return letter.transfer.over(); });
  return !announcements_.empty() && Clock::now() < announce_until_;
}

}  // namespace ucg
