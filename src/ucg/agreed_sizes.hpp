// Where counts are private, ranks cannot choose by the size of a call. So before a blocking call
// they now and then agree on how large it is, and choose by that until the next time. A stale
// figure costs a little time, since every algorithm takes any sizes.
#pragma once

#include <array>
#include <cstdint>

#include "ucg/arguments.hpp"

namespace ucg {

class Group;

class AgreedSizes {
 public:
  // Of the blocks for other ranks that have data: their mean bytes, and how many they are. The
  // ranks take the greatest of each.
  using Sizes = std::array<std::uint64_t, 2>;
  static Sizes own_sizes(const Arguments& arguments, Rank rank, Rank size);

  // For a call with private counts, and the same on all members. It follows from turns, which even
  // a refused call takes.
  bool are_due(Group& group, Collective collective, std::uint64_t turn) {
    return turn >= entries_[place_of(collective)].next_turn && are_needed(group, collective);
  }
  void learn(Collective collective, const Sizes& sizes, std::uint64_t turn);

  void complete(Collective collective, Call& call) const {
    if (!has_private_counts(collective)) return;
    const Entry& entry = entries_[place_of(collective)];
    call.bytes = entry.bytes;
    call.peers = entry.peers;
  }

 private:
  struct Entry {
    std::uint64_t bytes = 0;
    std::uint64_t next_turn = 1;  // before the first has ended, set-up may still be running
    std::uint32_t peers = 0;
    std::uint32_t interval = 0;
  };

  static bool has_private_counts(Collective collective) {
    return traits_of(collective).geometry == Geometry::private_counts;
  }
  static std::size_t place_of(Collective collective) {
    if (collective == Collective::gatherv) return 0;
    if (collective == Collective::scatterv) return 1;
    return collective == Collective::alltoallv ? 2 : 3;
  }
  bool are_needed(Group& group, Collective collective);

  std::array<Entry, 4> entries_;
};

}  // namespace ucg
