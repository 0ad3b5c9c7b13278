#include "ucg/report/profile.hpp"

#include <fmt/core.h>

#include <bit>

namespace ucg {

// Each class of sizes is four times the last.
Stats& Profile::Page::stats_of(const Call& call) {
  return by_size_class[{call.collective, (std::bit_width(call.bytes) + 1) / 2}];
}

Profile::Page& Profile::page(const std::string& communicator, const Layout& layout) {
  // A program may give every communicator a new name.
  constexpr std::size_t most_names = 1000;
  const bool has_room =
      pages_.size() < most_names || pages_.contains({communicator, layout.size()});
  Page& page =
      pages_[{has_room && !communicator.empty() ? communicator : "unnamed", layout.size()}];
  page.oversubscribed |= layout.oversubscription() > 1;
  page.unbound |= !layout.all_bound();
  return page;
}

std::vector<Profile::Entry> Profile::entries() const {
  std::vector<Entry> all;
  for (const auto& [communicator, page] : pages_)
    for (const auto& [kind, stats] : page.by_size_class)
      all.push_back({communicator.first, communicator.second, kind.first, stats});
  std::ranges::stable_sort(all, std::greater(),
                           [](const Entry& entry) { return entry.stats.time; });
  return all;
}

std::vector<std::string> Profile::advice() const {
  constexpr int large_percentage = 25;
  std::vector<std::string> advice;
  const std::vector<Entry> all = entries();
  Seconds time{0};
  Seconds late{0};
  for (const Entry& entry : all) {
    time += entry.stats.time;
    late += entry.stats.late;
  }
  if (percent(late, time) > large_percentage) {
    const Entry& worst =
        *std::ranges::max_element(all, {}, [](const Entry& entry) { return entry.stats.late; });
    advice.push_back(fmt::format(
        "{}% of the time was spent waiting for late ranks, most of it in {} on {}. No algorithm "
        "shortens that: balance the work before the call, or overlap it with the non-blocking form",
        percent(late, time), traits_of(worst.collective).name, worst.communicator));
  }
  const auto some_page = [this](bool Page::* trait) {
    return std::ranges::any_of(pages_, [trait](const auto& page) { return page.second.*trait; });
  };
  if (some_page(&Page::oversubscribed))
    advice.emplace_back(
        "Ranks take turns on a CPU. Start fewer on each node, or give the job more CPUs");
  else if (some_page(&Page::unbound))
    advice.emplace_back(
        "Some ranks are bound to no one socket, so plans cannot follow the hardware. Bind them, as "
        "with mpirun --bind-to core");
  return advice;
}

}  // namespace ucg
