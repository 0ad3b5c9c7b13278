// A timeline of calls, for UCX_BUILTIN_TRACE.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ucg/report/profile.hpp"

namespace ucg {

class Trace {
 public:
  // Plain bytes, which are gathered at the end.
  struct Event {
    TimePoint began;  // 0 if there is no event
    Seconds took, late;
    std::uint64_t number;  // among the rank's calls
    Sample sample;
    Rank rank;  // the launcher's
    std::array<char, 44> algorithm, communicator;
  };

  explicit Trace(Rank job_size);

  // Once it is full, it keeps its first half and the latest calls.
  void add(Event event, std::string_view algorithm, std::string_view communicator);
  const std::vector<Event>& events() const { return events_; }

  // In the Trace Event format.
  static std::string json(std::vector<Event> events,
                          const std::function<std::string(Rank)>& host_of);

 private:
  std::size_t capacity_;
  std::uint64_t calls_ = 0;
  std::vector<Event> events_;
};

}  // namespace ucg
