#include "algorithms/cost/cost.hpp"

#include "algorithms/cost/machine.hpp"

namespace ucg {
namespace {

// The time that the ends of a hop's messages spend, and the time that their node needs.
struct Effort {
  Fixed latency, one_end, all_sends, all_receives, node_per_member;
  Fixed wire_per_member;  // the part of that which is bytes between nodes
};

// `remote`: the fraction of the messages that leave their node.
Effort effort_of(const Level& level, const Hop& hop, Fixed remote) {
  const Medium& medium = remote > 0 ? level.machine->network : *level.local;
  const Fixed peers = hop.peers;
  // A long message has as many packets, and its cost for each byte pays for them.
  const Fixed packets = hop.pipelined && medium.packet != 0 ? hop.bytes / medium.packet : 0;
  const Fixed one_end =
      medium.time_at_one_end(hop.bytes) - std::min<Fixed>(packets, 1) * medium.per_message;
  const bool written_once = hop.same && &medium != &level.machine->network;
  const bool is_written = hop.returned && &medium != &level.machine->network;
  const bool folds_from_slot = level.is_small_group && &medium != &level.machine->network;
  const Fixed reducing = !hop.folded ? 0
                                     : hop.bytes * (folds_from_slot ? machine::slot_reduce_per_byte
                                                                    : machine::reduce_per_byte);
  const Fixed first_send = is_written ? one_end - hop.bytes * medium.per_byte : one_end;
  return {
      .latency = medium.latency,
      .one_end = one_end,
      .all_sends = first_send + (peers - 1) * (written_once ? medium.per_message : one_end),
      .all_receives = peers * (one_end + reducing),
      .node_per_member = (remote > 0 ? remote : 1) * peers * medium.time_of_node(hop.bytes),
      .wire_per_member = remote * peers * hop.bytes * medium.node_per_byte,
  };
}

Fixed remote_among_all(const Level& level) {
  if (level.run >= level.size) return 0;
  return Fixed(level.size - level.run) / (level.size - 1);
}

Fixed remote_in_ring(const Level& level, const Hop& hop) {
  if (level.run >= level.size || hop.peers + 1 == level.size) return remote_among_all(level);
  return std::min<Fixed>(1, Fixed(hop.distance) * hop.peers / level.run);
}

bool groups_fit(const Hop& hop, std::uint32_t run) {
  const std::uint64_t span = std::uint64_t{hop.distance} * (hop.peers + 1);
  return span <= run && run % span == 0;
}

bool keeps_period(const Level& level, const Hop& hop) {
  return level.period != 0 && hop.distance % level.period == 0;
}

Fixed remote_in_groups(const Level& level, const Hop& hop) {
  return groups_fit(hop, level.run) || keeps_period(level, hop) ? 0 : remote_in_ring(level, hop);
}

// The level as the hop's groups find it.
Level for_groups(Level level, const Hop& hop) {
  if (groups_fit(hop, level.cache_run)) level.local = &level.machine->shared_memory;
  return level;
}

// What a message loses, as a share of its time on the wire, where flows meet at their receivers.
Fixed incast_share(const Level& level, const Hop& hop) {
  const Medium& network = level.machine->network;
  const Fixed beyond_buffers = hop.pipelined ? 0 : hop.bytes - machine::buffered_bytes;
  const bool is_wide = level.size > machine::few_nodes * level.run;
  return (machine::incast - 1) + (is_wide ? network.wide_incast : 0) +
         network.long_incast * beyond_buffers / std::max<Fixed>(hop.bytes, 1);
}

Cost both_ways(const Level& level, const Hop& hop, Fixed remote, bool changes_peers) {
  if (hop.peers == 0) return {};
  Effort effort = effort_of(level, hop, remote);
  if (level.size > 2 && (changes_peers || hop.peers > 1)) {
    const Fixed more = incast_share(level, hop) * effort.wire_per_member;
    effort.node_per_member = effort.node_per_member + more;
    effort.wire_per_member = effort.wire_per_member + more;
  }
  const Fixed busiest = effort.all_sends + effort.all_receives;
  Fixed mean = busiest;
  Fixed node_per_member = effort.node_per_member;
  if (remote > 0 && remote < 1) {
    const Effort local = effort_of(level, hop, 0);
    mean = remote * busiest + (1 - remote) * (local.all_sends + local.all_receives);
    if (level.local != &level.machine->network)
      node_per_member = std::max(node_per_member, (1 - remote) * local.node_per_member);
  }
  return {effort.latency + std::max(busiest, level.per_node * node_per_member),
          level.density * mean, 1, level.per_node * effort.wire_per_member};
}

// The two ends of a long message work at the same time.
Cost one_way(const Level& level, const Hop& hop, Fixed Effort::* parent_time) {
  if (hop.peers == 0) return {};
  const Effort effort = effort_of(level, hop, remote_in_groups(level, hop));
  const std::uint32_t per_parent = std::min(hop.distance * (hop.peers + 1), level.size);
  const auto of_node = [&](Fixed time) {
    return std::max(time, level.per_node * time / per_parent);
  };
  return {effort.latency + std::max(effort.*parent_time, of_node(effort.node_per_member)),
          level.density * (effort.*parent_time + hop.peers * effort.one_end) / per_parent, 1,
          of_node(effort.wire_per_member)};
}

}  // namespace

Level Level::core(std::uint32_t members) const {
  Level left = *this;
  if (is_small_group || members == size) return left;
  // Where members have paired off, half as many share a node or a cache.
  if (run < size && run % 2 == 0) left.run /= 2;
  if (cache_run % 2 == 0) left.cache_run /= 2;
  left.period = 0;
  return left;
}

Cost Level::exchange(const Hop& hop) const {
  return both_ways(for_groups(*this, hop), hop, remote_in_groups(*this, hop), true);
}

Cost Level::shift(const Hop& hop) const {
  return both_ways(*this, hop, keeps_period(*this, hop) ? 0 : remote_in_ring(*this, hop),
                   hop.distance > 1);
}

Cost Level::shuffle(Hop hop) const {
  hop.distance = size / 2;
  return both_ways(*this, hop,
                   is_small_group ? remote_in_ring(*this, hop) : remote_among_all(*this), true);
}

Cost Level::relay(const Hop& hop, std::uint32_t hops, std::uint32_t remote_hops) const {
  const auto one = [&](Fixed remote) {
    const Effort effort = effort_of(*this, hop, remote);
    const Fixed busy = hop.folded ? effort.all_receives : effort.all_sends;
    return Cost{effort.latency + std::max(busy, effort.wire_per_member), 0, 1,
                effort.wire_per_member};
  };
  return remote_hops * one(1) + (hops - remote_hops) * one(0);
}

Cost Level::fan_in(const Hop& hop) const {
  return one_way(for_groups(*this, hop), hop, &Effort::all_receives);
}

Cost Level::fan_out(const Hop& hop) const {
  return one_way(for_groups(*this, hop), hop, &Effort::all_sends);
}

Cost Level::copy(Fixed bytes, Fixed steps) const {
  const Fixed busy = steps * machine::per_copy + bytes * machine::copy_per_byte;
  return {std::max(busy, per_node * bytes * machine->shared_memory.node_per_byte), density * busy};
}

CostModel::CostModel(const Layout& layout, const Machine& machine, bool shared_memory)
    : oversubscription(layout.oversubscription()) {
  const Partition& nodes = layout.nodes();
  const Partition& sockets = layout.sockets();
  const Medium* network = &machine.network;
  const Medium* nearest = shared_memory ? &machine.shared_memory : network;
  const Medium* local =
      shared_memory && !layout.tiers().empty() ? &machine.distant_memory : nearest;
  const std::uint32_t ranks = nodes.largest();
  const std::uint32_t node_sockets = (sockets.units() - 1) / nodes.units() + 1;
  const bool is_small_group = layout.size() <= 8 && nodes.units() <= 2;
  const auto level = [&](std::uint32_t size, std::uint32_t run, Fixed per_node) {
    return Level{size, run, per_node, per_node / ranks, local, &machine, is_small_group};
  };
  everyone = level(layout.size(), nodes.consecutive() ? ranks : 1, ranks);
  node = level(ranks, ranks, ranks);
  socket = level(sockets.largest(), sockets.largest(), ranks);
  node_leaders = level(nodes.units(), 1, 1);
  socket_leaders = level(sockets.units(), nodes.consecutive() ? node_sockets : 1, node_sockets);
  socket_leaders_in_node = level(node_sockets, node_sockets, node_sockets);
  std::uint32_t members = layout.size();
  for (const Partition& tier : layout.tiers()) {
    const std::uint32_t size = (members - 1) / tier.units() + 1;
    tiers_[tier_count_++] = level(size, size, Fixed(members) / nodes.units());
    members = tier.units();
  }
  const std::uint32_t top = layout.tiers().empty() ? ranks : (members - 1) / nodes.units() + 1;
  tiers_[tier_count_++] = level(top, top, top);
  tiers_.front().local = nearest;
  if (!is_small_group && nodes.cyclic() && nodes.even()) everyone.period = nodes.units();
  if (!is_small_group && shared_memory && !layout.tiers().empty() &&
      layout.tiers().front().consecutive())
    everyone.cache_run = node.cache_run = socket.cache_run = layout.tiers().front().largest();
  last_node_size = layout.size() - nodes.ranks_before(nodes.units() - 1);
  smallest_node_size = nodes.smallest();
  const Medium& slowest = nodes.units() > 1 ? *network : *local;
  segment = slowest.segment;
  pipeline_segment = slowest.packet != 0 ? slowest.packet : segment;
  // Segments get in each other's way in shared memory, which costs a copy: too much for a busy CPU.
  segments_in_flight = ranks > 1 && oversubscription > 2 ? 1 : slowest.segments_in_flight;
}

Fixed CostModel::nanoseconds(const Cost& cost) const {
  // It is added last, so that no time of the CPUs can hide it.
  const Fixed congestion = node.machine->congestion * cost.wire;
  if (oversubscription <= 1) return (cost.path + congestion).coarse();
  // Work beside the critical path fills its gaps, though never perfectly.
  const Fixed work = oversubscription * cost.work;
  const Fixed switches = oversubscription * cost.waits * node.machine->context_switch;
  return (std::max(cost.path, work) + std::min(cost.path, work) / 8 + switches + congestion)
      .coarse();
}

std::uint64_t CostModel::long_segment() const { return machine::segments_per_pass * segment; }

std::uint64_t CostModel::segment_among(std::uint32_t blocks) const {
  constexpr std::uint64_t cache_line = 64;
  return std::clamp(long_segment() / blocks / cache_line * cache_line, cache_line, segment);
}

std::uint64_t CostModel::segment_to_all(std::uint64_t otherwise) const {
  const Medium& network = node.machine->network;
  if (node_leaders.size == 1 || network.pass_to_all == 0) return segment_between_nodes(otherwise);
  const Fixed peers = std::max<Fixed>(density * (everyone.size - smallest_node_size), 1);
  const std::uint64_t share = (network.pass_to_all / peers).rounded();
  // Less than half a packet would leave the CPU behind the link.
  return share >= segment ? segment : std::max(share - share % network.packet, network.packet / 2);
}

Cost CostModel::scratch(Fixed blocks) const {
  const Fixed fresh = blocks * bytes - long_segment();
  return {fresh * machine::scratch_per_byte, fresh * machine::scratch_per_byte};
}

Cost CostModel::cold_root() const {
  const bool is_short = bytes <= Medium::long_message_bytes && geometry != Geometry::private_counts;
  return {0, is_short && oversubscription > machine::most_cached_ranks ? machine::cold_peer : 0};
}

Fixed CostModel::memory_limit() const {
  if (element >= segment) return 3 * element;
  const Fixed ranks = everyone.size;
  if (geometry == Geometry::split) return 3 * long_segment() + ranks * machine::memory_per_rank;
  return machine::memory_for_blocks + ranks * machine::memory_per_block;
}

Fixed CostModel::block(std::uint32_t blocks, std::uint64_t its_segment) const {
  return std::clamp<Fixed>(its_segment, element, bytes / blocks + element);
}

Level CostModel::lanes(std::uint32_t count) const {
  const Fixed leaders = count;
  return {node_leaders.size,  1, leaders, leaders / node.size, node.local, node.machine,
          node.is_small_group};
}

}  // namespace ucg
