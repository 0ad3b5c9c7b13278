#include "algorithms/cost.hpp"

#include "algorithms/machine.hpp"

namespace ucg {
namespace {

// The time that the ends of a hop's messages spend, and the time that their node needs.
struct Effort {
  double latency, one_end, all_sends, all_receives, node_per_member;
};

// `remote`: the fraction of the messages that leave their node.
Effort effort_of(const Level& level, const Hop& hop, double remote) {
  const Link& link = remote > 0 ? *level.network : *level.local;
  const double peers = hop.peers;
  const double one_end =
      link.per_message + hop.bytes * link.per_byte +
      link.per_long_message * std::min(1.0, hop.bytes / machine::long_message_bytes);
  const bool written_once = hop.same && &link != level.network;
  const double reducing = hop.folded ? hop.bytes * machine::reduce_per_byte : 0;
  return {
      .latency = link.latency,
      .one_end = one_end,
      .all_sends = written_once ? one_end + (peers - 1) * link.per_message : peers * one_end,
      .all_receives = peers * (one_end + reducing),
      .node_per_member = (remote > 0 ? remote : 1) * peers *
                         (link.node_per_message + hop.bytes * link.node_per_byte),
  };
}

double remote_in_ring(const Level& level, const Hop& hop) {
  if (level.run >= level.size) return 0;
  if (hop.peers + 1 == level.size) return static_cast<double>(level.size - level.run) / hop.peers;
  return std::min(1.0, static_cast<double>(hop.distance) * hop.peers / level.run);
}

double remote_in_groups(const Level& level, const Hop& hop) {
  const std::uint32_t span = hop.distance * (hop.peers + 1);
  return span <= level.run && level.run % span == 0 ? 0 : remote_in_ring(level, hop);
}

Cost both_ways(const Level& level, const Hop& hop, double remote) {
  if (hop.peers == 0) return {};
  const Effort effort = effort_of(level, hop, remote);
  const double busiest = effort.all_sends + effort.all_receives;
  double mean = busiest;
  if (remote > 0 && remote < 1) {
    const Effort local = effort_of(level, hop, 0);
    mean = remote * busiest + (1 - remote) * (local.all_sends + local.all_receives);
  }
  return {effort.latency + std::max(busiest, level.per_node * effort.node_per_member),
          level.density * mean, 1};
}

// The two ends of a long message work at the same time.
Cost one_way(const Level& level, const Hop& hop, double Effort::* parent_time) {
  if (hop.peers == 0) return {};
  const Effort effort = effort_of(level, hop, remote_in_groups(level, hop));
  const double parents = 1.0 / std::min(hop.distance * (hop.peers + 1), level.size);
  const double node_time = std::max(1.0, level.per_node * parents) * effort.node_per_member;
  return {effort.latency + std::max(effort.*parent_time, node_time),
          level.density * parents * (effort.*parent_time + hop.peers * effort.one_end), 1};
}

}  // namespace

Cost Level::exchange(const Hop& hop) const {
  return both_ways(*this, hop, remote_in_groups(*this, hop));
}

Cost Level::shift(const Hop& hop) const {
  return both_ways(*this, hop, remote_in_ring(*this, hop));
}

Cost Level::fan_in(const Hop& hop) const { return one_way(*this, hop, &Effort::all_receives); }

Cost Level::fan_out(const Hop& hop) const { return one_way(*this, hop, &Effort::all_sends); }

Cost Level::copy(double bytes, double steps) const {
  const double busy = steps * machine::per_copy + bytes * machine::copy_per_byte;
  return {std::max(busy, per_node * bytes * machine::shared_memory.node_per_byte), density * busy};
}

Scene::Scene(const Layout& layout, bool shared_memory) : crowding(layout.crowding()) {
  const Partition& nodes = layout.nodes();
  const Partition& sockets = layout.sockets();
  const Link* network = layout.fabric() == Fabric::rdma ? &machine::rdma : &machine::tcp;
  const Link* nearest = shared_memory ? &machine::shared_memory : network;
  const Link* local = shared_memory && !layout.tiers().empty() ? &machine::distant_memory : nearest;
  const std::uint32_t ranks = nodes.largest();
  const std::uint32_t node_sockets = (sockets.units() - 1) / nodes.units() + 1;
  const auto level = [&](std::uint32_t size, std::uint32_t run, double per_node) {
    return Level{size, run, per_node, per_node / ranks, local, network};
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
    tiers_[tier_count_++] = level(size, size, static_cast<double>(members) / nodes.units());
    members = tier.units();
  }
  const std::uint32_t top = layout.tiers().empty() ? ranks : (members - 1) / nodes.units() + 1;
  tiers_[tier_count_++] = level(top, top, top);
  tiers_.front().local = nearest;
  last_node_size = layout.size() - nodes.ranks_before(nodes.units() - 1);
  segment = nodes.units() > 1 ? network->segment : local->segment;
}

double Scene::nanoseconds(const Cost& cost) const {
  if (crowding <= 1) return cost.path;
  // Work beside the critical path fills its gaps, though never perfectly.
  const double work = crowding * cost.work;
  return std::max(cost.path, work) + std::min(cost.path, work) / 8 +
         crowding * cost.waits * machine::context_switch;
}

std::uint64_t Scene::long_segment() const { return machine::segments_per_pass * segment; }

std::uint64_t Scene::segment_among(std::uint32_t blocks) const {
  constexpr std::uint64_t cache_line = 64;
  return std::clamp(long_segment() / blocks / cache_line * cache_line, cache_line, segment);
}

Cost Scene::scratch(double blocks) const {
  const double fresh = std::max(0.0, blocks * bytes - static_cast<double>(long_segment()));
  return {fresh * machine::scratch_per_byte, fresh * machine::scratch_per_byte};
}

Level Scene::lanes(std::uint32_t count) const {
  const double leaders = count;
  return {node_leaders.size, 1, leaders, leaders / node.size, node.local, node.network};
}

}  // namespace ucg
