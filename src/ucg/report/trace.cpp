#include "ucg/report/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace ucg {
namespace {

// A viewer opens so many at once, in a file of some 50 MB.
constexpr std::size_t most_events = 200'000;

std::string quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string microseconds(Seconds time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

}  // namespace

Trace::Trace(Rank job_size)
    : capacity_(std::max<std::size_t>(most_events / std::max(job_size, 1U), 2)) {}

void Trace::add(Event event, std::string_view algorithm, std::string_view communicator) {
  algorithm.copy(event.algorithm.data(), event.algorithm.size() - 1);
  communicator.copy(event.communicator.data(), event.communicator.size() - 1);
  event.number = calls_++;
  const std::size_t kept = capacity_ / 2;
  if (events_.size() < capacity_)
    events_.push_back(event);
  else
    events_[kept + ((event.number - kept) % (capacity_ - kept))] = event;
}

std::string Trace::json(std::vector<Event> events,
                        const std::function<std::string(Rank)>& host_of) {
  std::erase_if(events, [](const Event& event) { return event.began == TimePoint(); });
  std::ranges::sort(events, {}, [](const Event& it) { return std::pair(it.rank, it.number); });
  const TimePoint origin =
      events.empty() ? TimePoint() : std::ranges::min(events, {}, &Event::began).began;
  std::string text;
  const Event* before = nullptr;
  for (const Event& event : events) {
    const auto add = [&](char phase, const std::string& name, TimePoint time,
                         const std::string& rest) {
      text += fmt::format(R"({}{{"ph":"{}","name":"{}","pid":{},"tid":{},"ts":{},{}}})",
                          text.empty() ? "\n" : ",\n", phase, name, event.rank + 1, event.rank + 1,
                          microseconds(time - origin), rest);
    };
    if (before == nullptr || before->rank != event.rank) {
      const std::string title = fmt::format("rank {} on {}", event.rank, host_of(event.rank));
      add('M', "process_name", origin, fmt::format(R"("args":{{"name":{}}})", quoted(title)));
    } else if (const std::uint64_t missing = event.number - before->number - 1; missing > 0) {
      add('i', fmt::format("{} calls left out", missing), event.began, R"("s":"t")");
    }
    before = &event;

    const Sample& sample = event.sample;
    const std::string name = name_of(sample.collective, sample.to_neighbors);
    const std::string details = fmt::format(
        R"("args":{{"bytes":{},"algorithm":"{}","communicator":{},"late_us":{}}})", sample.bytes,
        event.algorithm.data(), quoted(event.communicator.data()), microseconds(event.late));
    if (sample.in_background) {
      // These overlap, so each needs an id.
      const std::string id =
          fmt::format(R"("cat":"background","id2":{{"local":"{}"}})", event.number);
      add('b', name, event.began, fmt::format("{},{}", id, details));
      add('e', name, event.began + event.took, id);
    } else {
      add('X', name, event.began, fmt::format(R"("dur":{},{})", microseconds(event.took), details));
    }
  }
  return R"({"displayTimeUnit":"ns","otherData":{"version":1},"traceEvents":[)" + text + "\n]}\n";
}

}  // namespace ucg
