#include "ucg/agreed_sizes.hpp"

#include <algorithm>
#include <bit>

#include "ucg/context.hpp"

namespace ucg {
namespace {

// In blocking calls of any kind. The interval doubles for as long as the sizes stay much the same.
constexpr std::uint32_t least_interval = 16, most_interval = 256;

}  // namespace

AgreedSizes::Sizes AgreedSizes::own_sizes(const Arguments& arguments, Rank rank, Rank size) {
  const Operands& operands = arguments.operands;
  const std::size_t* counts = operands.input_blocks.counts != nullptr
                                  ? operands.input_blocks.counts
                                  : operands.output_blocks.counts;
  std::uint64_t total = 0;
  std::uint64_t peers = 0;
  for (Rank peer = 0; counts != nullptr && peer < size; ++peer) {
    if (peer == rank || counts[peer] == 0) continue;
    total += counts[peer] * operands.element_size;
    ++peers;
  }
  return {peers == 0 ? 0 : (total + peers - 1) / peers, peers};
}

bool AgreedSizes::are_needed(Group& group, Collective collective) {
  Entry& entry = entries_[place_of(collective)];
  if (!group.is_clear()) return false;
  const Settings& settings = group.context().settings();
  // With CHECK, a call must begin with the comparison that can name a mistake.
  if (settings.check ||
      !chooses_by_size(settings.policy, group.member_set()->members.layout, collective)) {
    entry.next_turn = UINT64_MAX;
    return false;
  }
  return group.hints().code(collective) <= Hints::automatic;
}

void AgreedSizes::learn(Collective collective, const Sizes& sizes, std::uint64_t turn) {
  Entry& entry = entries_[place_of(collective)];
  const auto [bytes, peers] = sizes;
  const bool is_steady = bytes <= 2 * entry.bytes && entry.bytes <= 2 * bytes;
  entry.interval = std::clamp(is_steady ? 2 * entry.interval : 0, least_interval, most_interval);
  entry.next_turn = turn + entry.interval;
  entry.bytes = bytes;
  entry.peers = static_cast<std::uint32_t>(std::bit_ceil(peers));
}

}  // namespace ucg
