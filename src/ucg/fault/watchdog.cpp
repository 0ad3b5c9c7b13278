#include "ucg/fault/watchdog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "select/units.hpp"
#include "ucg/context.hpp"
#include "util/log.hpp"

namespace ucg {
namespace {

using namespace std::chrono_literals;

// Of more that are awaited or in a cycle, the first will do.
constexpr std::size_t most_asked = 16;

}  // namespace

Watchdog::Time Watchdog::patience_for(Time limit) { return std::clamp<Time>(limit / 4, 250ms, 2s); }

bool Watchdog::investigate(Wait wait, Limit limit, Time now) {
  return inquiry_for(std::move(wait), limit, now).is_printed;
}

Watchdog::Inquiry& Watchdog::inquiry_for(Wait wait, Limit limit, Time now) {
  for (Inquiry& known : inquiries_)
    if (known.wait.call == wait.call && known.limit == limit) return known;
  wait.awaited.resize(std::min(wait.awaited.size(), most_asked));
  const Message question{.kind = Message::Kind::question,
                         .limit = limit,
                         .call = wait.call,
                         .origin = context_.peers().id()};
  for (const ProcessId peer : wait.awaited) send(peer, question);
  std::vector<ProcessId> asked = wait.awaited;
  return inquiries_.emplace_back(std::move(wait), limit, now, std::move(asked));
}

void Watchdog::take(ProcessId sender, const Control::Payload& payload, Time now) {
  static_assert(sizeof(Message) <= sizeof payload);
  Message message{};
  std::memcpy(static_cast<void*>(&message), payload.data(), sizeof message);
  switch (message.kind) {
    case Message::Kind::question: answer(sender, message, now); break;
    case Message::Kind::back_along_cycle: follow_cycle(message, sender, now); break;
    case Message::Kind::finding: collect(message, now); break;
    default: take_reply(sender, message, now); break;
  }
}

void Watchdog::take_reply(ProcessId sender, Message message, Time now) {
  for (Inquiry& inquiry : inquiries_) {
    if (inquiry.wait.call != message.call || inquiry.limit != message.limit) continue;
    if (message.kind == Message::Kind::printed) {
      inquiry.findings.clear();
      inquiry.is_printed = true;
    } else if (std::erase(inquiry.unanswered, sender) > 0 &&
               message.kind == Message::Kind::is_elsewhere) {
      message.awaited = sender;
      report(inquiry, message, now);
    }
  }
}

void Watchdog::answer(ProcessId sender, Message question, Time now) {
  PeerTable& peers = context_.peers();
  if (question.origin == peers.id()) {
    question.kind = Message::Kind::back_along_cycle;
    send(sender, question);
    return;
  }
  std::optional<Wait> wait =
      context_.stalled_call(question.call, std::min<Time>(question.limit.time / 2, 1s));
  if (question.origin == sender) {
    Message reply = question;
    reply.kind = wait ? Message::Kind::waits_too : Message::Kind::is_elsewhere;
    for (const Group& group : context_.groups()) {
      reply.all_its_calls += group.calls();
      if (group.id() != question.call.group) continue;
      reply.culprits_calls = group.calls();
      reply.last_collective = group.last_collective();
    }
    send(sender, reply);
  }
  if (!wait) return;
  Inquiry& inquiry = inquiry_for(std::move(*wait), question.limit, now);
  // Only the first rank of a cycle gets its question back.
  if (!peers.comes_before(question.origin, peers.id()) ||
      !inquiry.passed_on.emplace(question.origin, sender).second)
    return;
  question.call = inquiry.wait.call;
  for (const ProcessId peer : inquiry.wait.awaited) send(peer, question);
}

// This rank waits for `next`.
void Watchdog::follow_cycle(const Message& message, ProcessId next, Time now) {
  const bool is_first = message.origin == context_.peers().id();
  for (Inquiry& inquiry : inquiries_) {
    const auto before = inquiry.passed_on.find(message.origin);
    if (inquiry.limit != message.limit || std::ranges::count(inquiry.wait.awaited, next) == 0 ||
        (!is_first && before == inquiry.passed_on.end()))
      continue;
    report(inquiry, {.finding = Message::Finding::cycle, .awaited = next}, now);
    Message further = message;
    if (!is_first && ++further.hops < most_asked) send(before->second, further);
    return;
  }
}

void Watchdog::report(Inquiry& inquiry, Message finding, Time now) {
  finding.kind = Message::Kind::finding;
  finding.limit = inquiry.limit;
  finding.call = inquiry.wait.call;
  finding.number = inquiry.wait.number;
  finding.ranks = inquiry.wait.ranks;
  finding.origin = context_.peers().id();
  inquiry.wait.description.copy(finding.description.data(), finding.description.size() - 1);
  inquiry.findings.push_back(finding);
  inquiry.reported = now;
  const ProcessId first = context_.peers().first_process_but(
      finding.finding == Message::Finding::silent ? finding.awaited : 0);
  first == finding.origin ? collect(finding, now) : send(first, finding);
}

// Ranks that wait behind a culprit can also wait for each other, so a cycle is held back.
void Watchdog::collect(const Message& finding, Time now) {
  const Time patience = patience_for(finding.limit.time);
  const bool is_cycle = finding.finding == Message::Finding::cycle;
  const Time due = now + patience / 4 + (is_cycle ? patience : 0s);
  print_at_ = collected_.empty() ? due : std::min(print_at_, due);
  if (!is_cycle) culprit_seen_ = now;
  collected_.push_back(finding);
}

void Watchdog::advance(Time now) {
  for (Inquiry& inquiry : inquiries_) {
    const Time patience = patience_for(inquiry.limit.time);
    if (now - inquiry.began > patience)
      for (const ProcessId peer : std::exchange(inquiry.unanswered, {}))
        report(inquiry, {.finding = Message::Finding::silent, .awaited = peer}, now);
    if (inquiry.findings.empty() || now - inquiry.reported <= 2 * patience) continue;
    print(std::exchange(inquiry.findings, {}), now);  // the first rank does not answer
    inquiry.is_printed = true;
  }
  // A wait that goes on is looked into again, since its culprit may change.
  std::erase_if(inquiries_, [now](const Inquiry& it) {
    return now - it.began > std::max(it.limit.time, time_for(it.limit.time));
  });

  if (collected_.empty() || now < print_at_) return;
  const std::vector<Message> findings = std::exchange(collected_, {});
  print(findings, now);
  for (Message finding : findings) {
    finding.kind = Message::Kind::printed;
    finding.origin == context_.peers().id() ? take_reply(finding.origin, finding, now)
                                            : send(finding.origin, finding);
  }
}

void Watchdog::print(std::vector<Message> findings, Time now) {
  // Of the calls that wait for one culprit, that with the fewest ranks says most.
  std::ranges::stable_sort(findings, {}, &Message::ranks);
  std::vector<const Message*> news;
  for (const Message& finding : findings) {
    const bool is_cycle = finding.finding == Message::Finding::cycle;
    const Time memory = 2 * (finding.limit.time + time_for(finding.limit.time));
    if (is_cycle && culprit_seen_ != 0s && now - culprit_seen_ < memory) continue;
    const std::tuple key(is_cycle ? finding.origin : finding.awaited,
                         is_cycle ? finding.call.hash() : finding.all_its_calls,
                         finding.limit.is_timeout);
    const Time before = std::exchange(named_[key], now);
    if (before == 0s || now - before > memory) news.push_back(&finding);
  }
  if (news.empty()) return;
  std::ranges::sort(news, [this](const Message* one, const Message* other) {
    const auto who = one->finding == Message::Finding::cycle ? &Message::origin : &Message::awaited;
    return context_.peers().comes_before(one->*who, other->*who);
  });

  const Message& first = *news.front();
  std::vector<std::string> clauses;
  for (const Message* finding : std::span(news).first(std::min(news.size(), most_asked)))
    clauses.push_back(describe(*finding, finding->call != first.call));
  if (news.size() > most_asked) clauses.push_back(fmt::format("{} more", news.size() - most_asked));
  const std::string after =
      fmt::format("after UCX_BUILTIN_{}={}", first.limit.is_timeout ? "TIMEOUT" : "WATCHDOG",
                  spelling_of(first.limit.time));
  if (first.finding == Message::Finding::cycle)
    say(fmt::format("deadlock {}: {}", after, fmt::join(clauses, "; ")));
  else
    say(fmt::format("{}: {}, call {} {}", first.description.data(), after, first.number,
                    fmt::join(clauses, "; ")));
}

std::string Watchdog::describe(const Message& finding, bool names_call) const {
  PeerTable& peers = context_.peers();
  const std::string call = fmt::format("call {}, {}", finding.number, finding.description.data());
  const std::string waits = "waits for " + peers.describe(finding.awaited);
  if (finding.finding == Message::Finding::cycle)
    return fmt::format("world rank {}, in {}, {}", peers.launcher_rank_of(finding.origin), call,
                       waits);
  std::string state = "which does not answer";
  if (finding.finding == Message::Finding::elsewhere)
    state = finding.culprits_calls == 0
                ? "which has made no collective call there"
                : fmt::format("whose last collective there was call {}, {}", finding.culprits_calls,
                              traits_of(finding.last_collective).name);
  return fmt::format("{}{}, {}", names_call ? call + ", " : "", waits, state);
}

void Watchdog::send(ProcessId to, const Message& message) {
  if (Link* link = context_.peers().link_to(to))
    link->send_notice(std::as_bytes(std::span(&message, 1)), PacketHeader::Kind::diagnosis);
}

}  // namespace ucg
