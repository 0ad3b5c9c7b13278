#include "topo/layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace ucg {
namespace {

Partition by_node(std::span<const Place> places, std::pmr::memory_resource* memory) {
  std::vector<std::uint64_t> labels(places.size());
  std::ranges::transform(places, labels.begin(), &Place::node);
  return Partition(labels, memory);
}

Partition subdivide(const Partition& units, std::span<const Place> places,
                    std::int32_t Place::* label, std::pmr::memory_resource* memory) {
  std::vector<std::uint64_t> labels(places.size());
  for (Rank rank = 0; rank < places.size(); ++rank)
    labels[rank] =
        std::uint64_t{units.unit_of(rank)} << 32U | static_cast<std::uint32_t>(places[rank].*label);
  return Partition(labels, memory);
}

bool divides(const Partition& units, std::span<const Place> places, std::int32_t Place::* label) {
  for (Rank rank = 0; rank < places.size(); ++rank)
    if (places[rank].*label != places[units.leaders()[units.unit_of(rank)]].*label) return true;
  return false;
}

}  // namespace

Partition::Partition(std::span<const std::uint64_t> labels, std::pmr::memory_resource* memory)
    : unit_of_(labels.size(), memory),
      index_of_(labels.size(), memory),
      starts_(memory),
      members_(labels.size(), memory),
      leaders_(memory) {
  // An unordered_map would reckon its load in floating point.
  std::map<std::uint64_t, std::uint32_t> unit_with_label;
  std::vector<std::uint32_t> sizes;
  for (Rank rank = 0; rank < labels.size(); ++rank) {
    const auto [entry, is_new] = unit_with_label.try_emplace(labels[rank], sizes.size());
    if (is_new) sizes.push_back(0);
    unit_of_[rank] = entry->second;
    index_of_[rank] = sizes[entry->second]++;
  }

  leaders_.resize(sizes.size());
  starts_.resize(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts_.begin() + 1);
  for (Rank rank = 0; rank < labels.size(); ++rank) {
    members_[starts_[unit_of_[rank]] + index_of_[rank]] = rank;
    if (index_of_[rank] == 0) leaders_[unit_of_[rank]] = rank;
    cyclic_ &= unit_of_[rank] == rank % units();
  }

  for (const std::uint32_t size : sizes) {
    smallest_ = std::min(smallest_, size);
    largest_ = std::max(largest_, size);
  }
  even_ = std::size_t{largest_} * sizes.size() == labels.size();
  consecutive_ = std::ranges::is_sorted(members_);
}

Layout::Layout(std::span<const Place> places, std::uint32_t oversubscription, Fabric fabric,
               Wire wire, std::pmr::memory_resource* memory)
    : size_(static_cast<Rank>(places.size())),
      nodes_(by_node(places, memory)),
      sockets_(subdivide(nodes_, places, &Place::socket, memory)),
      all_bound_(std::ranges::none_of(
          places, [](const Place& place) { return place.socket == Place::unbound; })),
      oversubscription_(oversubscription),
      fabric_(fabric),
      wire_(wire) {
  for (const auto label : {&Place::socket, &Place::numa, &Place::cache}) {
    const Partition& coarser = tiers_.empty() ? nodes_ : tiers_.front();
    if (divides(coarser, places, label))
      tiers_.insert(tiers_.begin(), subdivide(coarser, places, label, memory));
  }
}

}  // namespace ucg
