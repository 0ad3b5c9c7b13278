#include "tools/sim/replay.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <queue>
#include <stdexcept>

#include "algorithms/cost/cost.hpp"

namespace ucg::sim {
namespace {

// When a message's first and last bytes pass. Its two ends work on it at the same time.
struct Passage {
  double head, tail;

  Passage no_sooner_than(const Passage& other) const {
    return {std::max(head, other.head), std::max(tail, other.tail)};
  }
  Passage after(double delay) const { return {head + delay, tail + delay}; }
};

struct Parcel {
  Rank from, to;
  std::size_t lane;
  std::uint64_t bytes;
  Passage leaves;  // the sender's CPU
};

struct Node {
  double memory_free = 0;
  std::queue<Parcel> adapter;  // it sends one at a time, from the front
};

// One of the segments that a rank has in flight.
struct Player {
  Passage write(const Medium& medium, Fixed bytes) {
    const Fixed first_bytes = std::min(bytes, Medium::long_message_bytes);
    const double head = clock + double(medium.time_at_one_end(first_bytes));
    return {head, clock += double(medium.time_at_one_end(bytes))};
  }

  Rank rank = 0;
  std::size_t lane = 0, segment = 0, round = 0, received = 0;
  bool in_round = false;
  std::size_t in_adapter = 0;
  double clock = 0;      // when its next step can begin
  double last_tail = 0;  // of all that it has sent, received and copied
  std::multimap<Rank, Passage> inbox;
};

class Replay {
 public:
  Replay(Platform& platform, const Machine& machine, const Layout& layout,
         std::span<const Script> scripts)
      : platform_(platform),
        machine_(machine),
        layout_(layout),
        scripts_(scripts),
        lanes_(scripts.front().in_flight),
        nodes_(layout.nodes().units()),
        players_(layout.size() * lanes_),
        cpu_free_(layout.size()) {}

  Outcome run() {
    CostModel model(layout_, machine_, true);
    platform_.run([&] {
      for (std::size_t index = 0; index < players_.size(); ++index) {
        Player& player = players_[index];
        player.rank = index / lanes_;
        player.segment = player.lane = index % lanes_;
        model.bytes = scripts_[player.rank].scratch_bytes;
        player.clock = double(model.scratch(1).path);
        await_round(player);
      }
    });
    for (const Player& player : players_) {
      if (player.in_round) throw std::runtime_error("a rank's messages never arrive");
      outcome_.nanoseconds = std::max(outcome_.nanoseconds, player.clock);
    }
    return outcome_;
  }

 private:
  Platform::Node node_of(Rank rank) const { return layout_.nodes().unit_of(rank); }

  const Medium& medium_between(Rank one, Rank other) const {
    if (node_of(one) != node_of(other)) return platform_.fabric();
    const std::span<const Partition> tiers = layout_.tiers();
    const bool near = tiers.empty() || tiers[0].unit_of(one) == tiers[0].unit_of(other);
    return near ? machine_.shared_memory : machine_.distant_memory;
  }

  Player& player_of(Rank rank, std::size_t lane) { return players_[(rank * lanes_) + lane]; }
  const Pass& pass_of(const Player& player) const {
    return scripts_[player.rank].pass(player.segment);
  }

  // Returns when the node's memory has done so much more.
  double use_memory(Rank rank, Fixed nanoseconds) {
    double& free = nodes_[node_of(rank)].memory_free;
    return free = std::max(free, platform_.now()) + double(nanoseconds);
  }

  void await_round(Player& player) {
    if (player.segment < scripts_[player.rank].segments)
      platform_.at(player.clock, [this, &player] { begin_round(player); });
  }

  void begin_round(Player& player) {
    const Rank rank = player.rank;
    const Turn& turn = pass_of(player)[player.round];
    player.clock = std::max(player.clock, cpu_free_[rank]);
    std::optional<double> in_slots;  // since when; ranks of a node share one copy
    for (const Message& message : turn.sends) {
      const Medium& medium = medium_between(rank, message.peer);
      if (!message.repeated) in_slots.reset();
      if (&medium == &platform_.fabric()) {
        queue_at_adapter(
            {rank, message.peer, player.lane, message.bytes, player.write(medium, message.bytes)});
        continue;
      }
      Passage leaves = player.write(medium, in_slots ? 0 : message.bytes);
      if (in_slots) leaves.head = *in_slots + double(medium.per_message);
      in_slots = leaves.head;
      send_through_memory({rank, message.peer, player.lane, message.bytes, leaves}, medium);
    }
    cpu_free_[rank] = player.clock += turn.work;
    if (turn.copied > 0)
      player.last_tail = use_memory(rank, turn.copied * machine_.shared_memory.node_per_byte);
    player.in_round = true;
    advance(player);
  }

  void send_through_memory(const Parcel& parcel, const Medium& medium) {
    const double written = use_memory(parcel.from, medium.time_of_node(parcel.bytes));
    deliver(parcel, parcel.leaves.no_sooner_than({0, written}).after(double(medium.latency)));
  }

  void queue_at_adapter(const Parcel& parcel) {
    ++player_of(parcel.from, parcel.lane).in_adapter;
    outcome_.network_bytes += static_cast<double>(parcel.bytes);
    std::queue<Parcel>& adapter = nodes_[node_of(parcel.from)].adapter;
    adapter.push(parcel);
    if (adapter.size() == 1) transmit(adapter);
  }

  void transmit(std::queue<Parcel>& adapter) {
    const Parcel& parcel = adapter.front();
    const Medium& fabric = platform_.fabric();
    const std::uint64_t with_header =
        parcel.bytes + (fabric.node_per_message / fabric.node_per_byte).rounded();
    platform_.start_flow(node_of(parcel.from), node_of(parcel.to), with_header,
                         [this, &adapter, start = platform_.now()] {
                           end_flow(adapter.front(), {start, platform_.now()});
                           adapter.pop();
                           if (!adapter.empty()) transmit(adapter);
                         });
  }

  void end_flow(const Parcel& parcel, Passage flow) {
    const double latency = platform_.latency(node_of(parcel.from), node_of(parcel.to));
    deliver(parcel, parcel.leaves.no_sooner_than(flow).after(latency));
    Player& sender = player_of(parcel.from, parcel.lane);
    sender.last_tail = std::max(sender.last_tail, flow.tail);
    --sender.in_adapter;
    advance(sender);
  }

  void deliver(const Parcel& parcel, Passage arrival) {
    Player& receiver = player_of(parcel.to, parcel.lane);
    receiver.inbox.emplace(parcel.from, arrival);
    advance(receiver);
  }

  // Takes the round's messages in order, as far as they have been sent.
  void advance(Player& player) {
    const Rank rank = player.rank;
    if (!player.in_round) return;
    for (const Message& message :
         std::span(pass_of(player)[player.round].receives).subspan(player.received)) {
      const auto found = player.inbox.lower_bound(message.peer);
      if (found == player.inbox.end() || found->first != message.peer) return;
      // Until then, the CPU is free for the rank's other segments.
      constexpr double precision = 2;
      if (lanes_ > 1 && found->second.head > platform_.now() + precision) {
        platform_.at(found->second.head, [this, &player] { advance(player); });
        return;
      }
      const Passage arrival = player.inbox.extract(found).mapped();
      cpu_free_[rank] = player.clock =
          std::max({player.clock, cpu_free_[rank], arrival.head}) + message.work +
          double(medium_between(rank, message.peer).time_at_one_end(message.bytes));
      player.last_tail = std::max(player.last_tail, arrival.tail);
      ++player.received;
    }
    if (player.in_adapter == 0) end_round(player);
  }

  void end_round(Player& player) {
    player.clock = std::max(player.clock, player.last_tail);
    player.in_round = false;
    player.received = 0;
    if (++player.round == pass_of(player).size()) {
      player.round = 0;
      player.segment += lanes_;
    }
    await_round(player);
  }

  Platform& platform_;
  const Machine& machine_;
  const Layout& layout_;
  std::span<const Script> scripts_;
  std::size_t lanes_;
  std::vector<Node> nodes_;
  std::vector<Player> players_;
  std::vector<double> cpu_free_;  // by rank
  Outcome outcome_;
};

}  // namespace

Outcome replay(Platform& platform, const Machine& machine, const Layout& layout,
               std::span<const Script> scripts) {
  return Replay(platform, machine, layout, scripts).run();
}

}  // namespace ucg::sim
