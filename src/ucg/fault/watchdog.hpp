// Finds the ranks at the end of a chain of waiting, and has one rank name them.
//
// A rank that has waited too long asks those that it awaits whether they wait too, which makes them
// ask in turn. One that gets a no, or no answer, tells the job's first rank, which prints all such
// findings as one verdict. A question also travels on along the chain, and shows a cycle if it
// comes back.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "algorithms/collective.hpp"
#include "transport/inbox.hpp"
#include "ucg/fault/notice.hpp"

namespace ucg {

class Context;

class Watchdog {
 public:
  using Time = std::chrono::nanoseconds;  // from coarse_now

  struct Wait {
    CallId call;
    std::uint64_t number;
    Rank ranks;
    std::string description;
    std::vector<ProcessId> awaited;
  };
  struct Limit {
    bool operator==(const Limit&) const = default;

    Time time;
    bool is_timeout;
  };

  explicit Watchdog(Context& context) : context_(context) {}

  // Call it for as long as the wait goes on. Returns true once this rank's finding has been
  // printed.
  bool investigate(Wait wait, Limit limit, Time now);
  // By then, any verdict has been printed.
  static Time time_for(Time limit) { return 4 * patience_for(limit); }

  void take(ProcessId sender, const Control::Payload& payload, Time now);
  void advance(Time now);

 private:
  struct Message {
    enum class Kind : std::uint8_t {
      question,
      waits_too,
      is_elsewhere,
      back_along_cycle,
      finding,
      printed,
    };
    enum class Finding : std::uint8_t { elsewhere, silent, cycle };

    Kind kind;
    Finding finding;
    Collective last_collective;  // the culprit's, on the call's group
    std::uint8_t hops;
    Rank ranks;  // of the call's group
    Limit limit;
    CallId call;
    ProcessId origin;  // of a question or a finding
    ProcessId awaited;
    std::uint64_t number, culprits_calls, all_its_calls;
    std::array<char, 104> description;
  };

  struct Inquiry {
    Wait wait;
    Limit limit;
    Time began;
    std::vector<ProcessId> unanswered;
    std::map<ProcessId, ProcessId> passed_on;  // the questions of others, and who brought each
    std::vector<Message> findings;             // that have yet to be printed
    Time reported{0};
    bool is_printed = false;
  };

  // How long an answer may take.
  static Time patience_for(Time limit);
  Inquiry& inquiry_for(Wait wait, Limit limit, Time now);
  void answer(ProcessId sender, Message question, Time now);
  void take_reply(ProcessId sender, Message message, Time now);
  void follow_cycle(const Message& message, ProcessId next, Time now);
  void report(Inquiry& inquiry, Message finding, Time now);
  void collect(const Message& finding, Time now);
  void print(std::vector<Message> findings, Time now);
  std::string describe(const Message& finding, bool names_call) const;
  void send(ProcessId to, const Message& message);

  Context& context_;
  std::vector<Inquiry> inquiries_;
  // On the rank that prints.
  std::vector<Message> collected_;
  Time print_at_{0}, culprit_seen_{0};
  std::map<std::tuple<ProcessId, std::uint64_t, bool>, Time> named_;
};

}  // namespace ucg
