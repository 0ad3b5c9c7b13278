// Where one rank's time went, by communicator and by kind of call.
#pragma once

#include <ucg/types.h>

#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "algorithms/collective.hpp"
#include "topo/layout.hpp"
#include "ucg/report/stats.hpp"

namespace ucg {

// What one call was.
struct Sample {
  std::uint64_t bytes;  // where counts are private, this rank's mean block
  Collective collective;
  bool to_neighbors, is_packed, in_background;
  std::uint8_t type, op;  // UCG_TYPE_LAST and UCG_OP_LAST outside a reduction
};

// With "neighbor_" in front, where that applies.
std::string name_of(Collective collective, bool to_neighbors);

// A bar of the histogram of sizes.
struct CallKind {
  auto operator<=>(const CallKind&) const = default;

  Collective collective;
  bool to_neighbors;
  Rank ranks, nodes;
  std::uint8_t size_bits, type, op;
  bool is_packed;
};

class Profile {
 public:
  // For all communicators of one name and size.
  struct Page {
    std::string name;
    Rank ranks = 0, nodes = 0;
    bool oversubscribed = false, unbound = false;
    std::map<std::pair<Collective, unsigned>, Stats> by_size_class;
  };

  struct Entry {
    const Page* page;
    Collective collective;
    Stats stats;
  };

  // It stays where it is for as long as the profile lasts.
  Page& page(const std::string& communicator, const Layout& layout);
  // Returns the bar to which it has added the call.
  Stats& add(Page& page, const Sample& sample, Seconds took, Seconds late);

  // The longest time first.
  std::vector<Entry> entries() const;
  const std::map<CallKind, Stats>& histogram() const { return histogram_; }
  bool any_page(bool Page::* trait) const;

 private:
  std::map<std::pair<std::string, Rank>, Page> pages_;
  std::map<CallKind, Stats> histogram_;
};

}  // namespace ucg
