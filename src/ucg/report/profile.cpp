#include "ucg/report/profile.hpp"

namespace ucg {

std::string name_of(Collective collective, bool to_neighbors) {
  return (to_neighbors ? "neighbor_" : "") + std::string(traits_of(collective).name);
}

Profile::Page& Profile::page(const std::string& communicator, const Layout& layout) {
  // A program may give every communicator a new name.
  constexpr std::size_t most_names = 1000;
  const bool has_room =
      pages_.size() < most_names || pages_.contains({communicator, layout.size()});
  const std::string name = has_room ? communicator : "unnamed";
  Page& page = pages_[{name, layout.size()}];
  page.name = name;
  page.ranks = layout.size();
  page.nodes = layout.nodes().units();
  page.oversubscribed |= layout.oversubscription() > 1;
  page.unbound |= !layout.all_bound();
  return page;
}

Stats& Profile::add(Page& page, const Sample& sample, Seconds took, Seconds late) {
  const auto bits = static_cast<std::uint8_t>(std::bit_width(sample.bytes));
  // Each class of a page is four times the last.
  page.by_size_class[{sample.collective, (bits + 1) / 2}].add(sample.bytes, took, late);
  Stats& bar = histogram_[{sample.collective, sample.to_neighbors, page.ranks, page.nodes, bits,
                           sample.type, sample.op, sample.is_packed}];
  bar.add(sample.bytes, took, late);
  return bar;
}

std::vector<Profile::Entry> Profile::entries() const {
  std::vector<Entry> all;
  for (const auto& [communicator, page] : pages_)
    for (const auto& [kind, stats] : page.by_size_class) all.push_back({&page, kind.first, stats});
  std::ranges::stable_sort(all, std::greater(),
                           [](const Entry& entry) { return entry.stats.time; });
  return all;
}

bool Profile::any_page(bool Page::* trait) const {
  return std::ranges::any_of(pages_, [trait](const auto& page) { return page.second.*trait; });
}

}  // namespace ucg
