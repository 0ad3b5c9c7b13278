// The part of a Request that looks into a long wait, and ends a call that cannot succeed.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "select/units.hpp"
#include "transport/message.hpp"
#include "ucg/context.hpp"
#include "ucg/fault/mismatch.hpp"
#include "ucg/request.hpp"
#include "util/log.hpp"
#include "util/polling.hpp"

namespace ucg {
namespace {

using std::chrono::milliseconds;

// Queries come ever further apart, since most long waits are just for a rank that computes.
constexpr milliseconds first_query{50};
constexpr milliseconds first_ping{400};
constexpr milliseconds most_between_queries{1600};
constexpr milliseconds most_between_queries_for_failures{200};
// A longer time between two polls was spent on the program's own work.
constexpr milliseconds longest_poll{100};

std::string describe_failure(const Notice& failure) {
  if (failure.subject != Notice::nobody)
    return fmt::format("rank {} has died or cannot be reached", failure.subject);
  if (failure.status == UCS_ERR_CANCELED)
    return fmt::format("rank {} has aborted the group", failure.rank);
  return fmt::format("rank {} has given up: {}", failure.rank, ucs_status_string(failure.status));
}

}  // namespace

// Throws if there is no use in waiting on. Returns true if the request has ended meanwhile.
bool Request::watch() {
  Context& context = group_->context();
  if (context.report() != nullptr && purpose_ != Purpose::internal && !is_message())
    observe_stall(false);
  const Time now = coarse_now();
  const Time before = std::exchange(watch_.tick, now);
  if (now == before || before == Time(0)) return false;

  FailureDetector& detector = context.failure_detector();
  detector.listen(now);
  if (const Notice* failure = detector.failure_of(*group_))
    throw Error(failure->status,
                failure->status == UCS_ERR_TIMED_OUT
                    ? "another rank has reached its time limit"
                    : fmt::format("{}, but {}", describe_wait(), describe_failure(*failure)));
  check_deadline(now);
  // The call in front of this one is the one that waits.
  if (state_ == State::queued && group_->status() == UCS_OK) {
    if (is_message() && envelope_.peer == UCG_ANY_MEMBER) watch_senders(now);
    return false;
  }

  const std::uint64_t progress = task_ ? task_->progress() : 0;
  if (std::exchange(watch_.progress, progress) != progress) {
    watch_ = {.tick = now, .progress = progress};
  } else {
    const Time polled = std::min<Time>(now - before, longest_poll);
    watch_.waited += polled;
    if (!context.is_on_thread()) watch_.held_up += polled;
  }
  check_limits(now);
  if (!task_) return false;

  if (objection_ && state_ == State::active) throw CallError(*objection_);
  if (context.peers().network()->lost_a_packet())
    throw Error(UCS_ERR_NO_MEMORY, "there was no memory for a message that has arrived");
  go_on_without_ended();
  return watch_.waited >= std::max<Time>(watch_.next_query, first_query) && query();
}

// Only the watchdog's verdict names ranks, since most of those that are awaited are waiting too.
void Request::check_limits(Time now) {
  Context& context = group_->context();
  const auto investigate = [&](Time limit, bool is_timeout) {
    std::optional<Watchdog::Wait> wait = stalled_for(limit, true);
    return wait && context.watchdog().investigate(std::move(*wait), {limit, is_timeout}, now);
  };
  if (const Time limit = context.settings().watchdog; limit != Time(0)) investigate(limit, false);
  const Time limit = context.settings().timeout;
  if (limit == Time(0) || watch_.held_up < limit) return;
  const std::string after = "after UCX_BUILTIN_TIMEOUT=" + spelling_of(limit);
  if (task_ && !investigate(limit, true) && watch_.held_up < limit + Watchdog::time_for(limit))
    return;
  if (Report* report = context.report()) report->write(false);
  throw Error(UCS_ERR_TIMED_OUT, task_ ? "giving up " + after : after + ", " + describe_wait());
}

std::optional<Watchdog::Wait> Request::stalled_for(Time least, bool holds_program_up) const {
  if (!task_ || (holds_program_up ? watch_.held_up : watch_.waited) < least ||
      coarse_now() - watch_.tick > 2 * longest_poll)
    return std::nullopt;
  Watchdog::Wait wait{id(), number_, group_->size(), group_->describe(name())};
  for (const Rank rank : task_->awaited())
    wait.awaited.push_back(group_->member_set()->processes[rank]);
  return wait;
}

void Request::check_deadline(Time now) {
  const Time limit = arguments_.timeout;
  if (limit == Time(0)) return;
  if (deadline_ == Time(0)) deadline_ = now + std::min(limit, Time::max() - now);
  if (now >= deadline_)
    throw Error(UCS_ERR_TIMED_OUT,
                fmt::format("after its timeout of {}s, {}",
                            std::chrono::duration<double>(limit).count(), describe_wait()));
}

void Request::go_on_without_ended() {
  group_->context().failure_detector().take_ended(id(), ended_);
  for (const Notice& ended : ended_)
    if (!task_->go_on_without(ended.rank) && state_ == State::active)
      throw missing_message(group_->rank(), ended.rank, ended.status);
}

bool Request::query() {
  Context& context = group_->context();
  watch_.next_query =
      watch_.waited + std::min<Time>(watch_.waited, context.detects_failures()
                                                        ? most_between_queries_for_failures
                                                        : most_between_queries);
  for (const Rank rank : task_->awaited()) {
    Link& link = *group_->link_to(rank);
    if (link.peer_is_lost()) return give_last_chance(rank);
    if (watch_.waited >= first_ping) link.ping();
    FailureDetector::ask(
        link,
        {.call = id(), .summary = summary_for(rank), .rank = group_->rank(), .subject = rank});
  }
  return false;
}

// A peer may go as soon as it has done its part, so what it has sent gets every chance to arrive.
// Returns true if the request has ended.
bool Request::give_last_chance(Rank lost) {
  constexpr int last_chances = 1024;
  watch_.next_query = watch_.waited + most_between_queries_for_failures;
  if (std::exchange(watch_.suspect, lost) != lost) return false;
  for (int chance = 0; chance < last_chances; ++chance)
    if (step()) return true;
  if (task_->progress() == watch_.progress)
    group_->context().failure_detector().announce_failure(*group_, UCS_ERR_CONNECTION_RESET, lost);
  return false;
}

CallSummary Request::summary_for(Rank peer) const {
  CallSummary summary{.bytes = arguments_.bytes,
                      .signature = decision_.signature + arguments_.signature,
                      .compares = compares_,
                      .is_running = phase_ == Phase::running};
  // What is relayed reaches its rank whatever the counts.
  if (has_private_counts() && decision_.segmenting.bytes == 0 && !is_message()) {
    summary.bytes = arguments_.bytes_to(peer);
    summary.room = arguments_.bytes_from(peer);
  }
  return summary;
}

std::optional<ucs_status_t> Request::answer(const Notice& query) {
  if (state_ == State::leaving) return result_;
  if (state_ != State::active || objection_) return std::nullopt;
  CallOfMember own{group_->rank(), summary_for(query.rank)};
  // The executor finds a message that is merely too long, and then lets the other ranks finish.
  if (own.summary.room > 0) own.summary.room = UINT64_MAX;
  objection_ = compare_calls(own, {query.rank, query.summary}, has_private_counts());
  return std::nullopt;
}

CallError Request::explain(const Mismatch& mismatch) {
  const Rank rank = group_->rank();
  Rank peer = mismatch.link != nullptr ? 0 : rank;
  while (group_->existing_link_to(peer) != mismatch.link) ++peer;
  const auto member = [](Rank its_rank, const Header& header, bool compares) {
    return CallOfMember{its_rank, {header.bytes, header.bytes, header.signature, compares, true}};
  };
  const Header& ours = mismatch.ours;
  const Header& theirs = mismatch.theirs;
  if (theirs.call / Stream::calls_per_turn != ours.call / Stream::calls_per_turn) {
    // If its call has failed, it has said so before it went on.
    FailureDetector& detector = group_->context().failure_detector();
    detector.listen_now(coarse_now());
    detector.take_ended(id(), ended_);
    const auto ended = std::ranges::find(ended_, peer, &Notice::rank);
    return missing_message(rank, peer, ended != ended_.end() ? ended->status : UCS_OK);
  }
  const bool peer_compares = compares_ && theirs.call == ours.call;
  return compare_calls(member(rank, ours, compares_), member(peer, theirs, peer_compares),
                       has_private_counts() && phase_ == Phase::running)
      .value_or(missing_message(rank, peer, UCS_OK));
}

// For a catch block. A mistake or a lack of memory fails only the call; all else fails the group.
ucs_status_t Request::break_off() noexcept {
  const bool can_stop = group_->status() == UCS_OK && state_ == State::active && !is_message();
  try {
    try {
      throw;
    } catch (const Mismatch& mismatch) {
      throw explain(mismatch);
    }
  } catch (const CallError&) {
    stop(group_->explain(name()));
  } catch (const std::bad_alloc&) {
    const ucs_status_t reason = group_->explain(name());
    can_stop ? stop(reason) : group_->fail(reason);
  } catch (...) {
    group_->fail(group_->explain(name()));
  }
  return group_->status() == UCS_OK ? advance() : abandon();
}

void Request::stop(ucs_status_t reason) {
  result_ = reason;
  state_ = State::stopping;
}

// Returns true once the call's buffers are free, and the others have been told.
bool Request::leave() {
  FailureDetector& detector = group_->context().failure_detector();
  if (state_ == State::stopping) {
    if (task_ && !task_->stop_receiving()) return false;
    state_ = State::leaving;
    if (!is_message()) detector.announce_end(*group_, id(), result_);
  }
  return (!task_ || task_->stop_sending()) && checkpoint_is_quiet() && !detector.is_announcing();
}

// A blocking call may have stopped before its task took over the fast path's packet.
bool Request::checkpoint_is_quiet() {
  if (purpose_ != Purpose::blocking || !has_checkpoint()) return true;
  std::optional<Transfer>& packet = checkpoint_->packet;
  if (!packet) return true;
  group_->context().peers().network()->poll_transport();
  return packet->finished();
}

// Messages of the call may be left over, so its group cannot be trusted again.
ucs_status_t Request::abandon() noexcept {
  Context& context = group_->context();
  if (stream_->current == this) stream_->current = nullptr;
  context.discard(std::move(task_), *group_);
  return context.failure_detector().is_announcing() ? UCS_INPROGRESS : group_->status();
}

std::string Request::describe_wait() {
  constexpr std::size_t most_named = 16;
  std::string awaited = is_message() ? "a message" : "an earlier collective";
  if (group_->status() == UCS_INPROGRESS) {
    awaited = "all ranks to make their first call";
  } else if (task_) {
    const std::vector<Rank> ranks = task_->awaited();
    const auto named = std::span(ranks).first(std::min(ranks.size(), most_named));
    awaited = fmt::format("rank {}", fmt::join(named, ", rank "));
    if (ranks.size() > most_named)
      awaited += fmt::format(" and {} more", ranks.size() - most_named);
  }
  return fmt::format("rank {} still waits for {}", group_->rank(), awaited);
}

}  // namespace ucg
