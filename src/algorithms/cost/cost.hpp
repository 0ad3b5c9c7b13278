// The terms in which an algorithm forecasts its own running time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "algorithms/cost/fixed.hpp"
#include "algorithms/registry.hpp"
#include "topo/layout.hpp"

namespace ucg {

struct Machine;
struct Medium;

// Times are in nanoseconds.
struct Cost {
  Fixed path = 0;   // the critical path, if every rank has a CPU
  Fixed work = 0;   // CPU time, averaged over the group's ranks
  Fixed waits = 0;  // dependent steps on the critical path
  Fixed wire = 0;   // what the bytes on that path take of the links between nodes

  Cost& operator+=(const Cost& other) {
    return *this = {path + other.path, work + other.work, waits + other.waits, wire + other.wire};
  }
  friend Cost operator+(Cost left, const Cost& right) { return left += right; }
  friend Cost operator*(Fixed times, const Cost& cost) {
    return {times * cost.path, times * cost.work, times * cost.waits, times * cost.wire};
  }
  // The same time, spent waiting for others.
  Cost idle() const { return {path, 0, waits, wire}; }
};

// One round, as a busy member sees it.
struct Hop {
  Fixed bytes = 0;  // of each message
  std::uint32_t peers = 1;
  std::uint32_t distance = 1;  // from one peer to the next, in positions
  bool same = false;           // all peers get the same bytes
  bool folded = false;
  bool pipelined = false;  // it is one of many blocks in a row
  bool returned = false;   // in the slots that it was folded in, if it stays in the node
};

// A kind of subgroup, such as "the ranks of a node". All subgroups of the kind run at once.
struct Level {
  std::uint32_t size;
  std::uint32_t run;    // how many adjacent members share a node
  Fixed per_node;       // members of all these subgroups on one node
  Fixed density;        // the same, as a fraction of the node's ranks
  const Medium* local;  // what joins the members on one node
  const Machine* machine;
  // The constants were tuned on small groups, with each round priced by its longest way. So they
  // hold there only without the finer terms that larger groups need.
  bool is_small_group;
  std::uint32_t cache_run = 1;  // how many adjacent members share a cache, if `local` does not say
  std::uint32_t period = 0;     // members this far apart share a node; 0 if there is no such rule

  // What core_of leaves.
  Level core(std::uint32_t members) const;

  // Groups of peers + 1 members send to each other.
  Cost exchange(const Hop& hop) const;
  // Every member sends to those ahead of it in the ring.
  Cost shift(const Hop& hop) const;
  // Every member sends to peers that may be anywhere.
  Cost shuffle(Hop hop) const;
  // One block is passed on so many times, while most members wait.
  Cost relay(const Hop& hop, std::uint32_t hops, std::uint32_t remote_hops) const;
  // One level of a tree.
  Cost fan_in(const Hop& hop) const;
  Cost fan_out(const Hop& hop) const;
  // Every member copies, in so many steps.
  Cost copy(Fixed bytes, Fixed steps = 1) const;
};

struct Tuned {
  std::uint32_t radix;
  Cost cost;
};

// The prices of one call on one layout.
struct CostModel {
  // The machine must outlast the model.
  CostModel(const Layout& layout, const Machine& machine, bool shared_memory);

  Fixed nanoseconds(const Cost& cost) const;
  // The longest of so many parts of the bytes. Elements are never cut.
  Fixed part(Fixed parts) const { return std::max(bytes / parts, std::min(bytes, element)); }
  // The segment of an algorithm whose messages hold many of its `blocks`.
  std::uint64_t segment_among(std::uint32_t blocks) const;
  // A segment that only bounds memory, and so may be long.
  std::uint64_t long_segment() const;
  // For an algorithm that gains by segments only where messages cross a network both ways.
  std::uint64_t segment_between_nodes(std::uint64_t otherwise) const {
    return node_leaders.size > 1 ? segment : otherwise;
  }
  // The same for one that sends to all of its peers at once.
  std::uint64_t segment_to_all(std::uint64_t otherwise) const;
  // What it costs an algorithm without segments to need scratch for so many blocks.
  Cost scratch(Fixed blocks) const;
  // What a flat tree adds if its root moves. Longer messages gain more by not being passed on.
  Cost cold_root() const;
  // The most memory that `auto` lets a rank use for scratch and for messages that wait to be
  // folded.
  Fixed memory_limit() const;
  // The longest block in a pass of so many, if the algorithm has this segment.
  Fixed block(std::uint32_t blocks, std::uint64_t its_segment) const;
  // The bytes of so many ranks' blocks. Where counts differ, only their mean is known.
  Fixed whole_blocks(Fixed count) const { return count * std::max(bytes, element); }
  // Subgroups across the nodes, when each node has `count` leaders.
  Level lanes(std::uint32_t count) const;

  template <class CostOfRadix>
  Tuned best_radix(const Level& level, CostOfRadix cost_of) const {
    Tuned best{2, cost_of(2)};
    Fixed least = nanoseconds(best.cost);
    for (const std::uint32_t candidate : {3, 4, 5, 6, 7, 8, 12, 16, 32, 256}) {
      const std::uint32_t radix = std::min(candidate, level.size);
      if (radix <= 2) break;
      if (level.is_small_group && radix > 4 && radix < level.size) continue;
      const Cost cost = cost_of(radix);
      if (const Fixed time = nanoseconds(cost); time < least) {
        best = {radix, cost};
        least = time;
      }
      if (radix == level.size) break;
    }
    return best;
  }

  // Of a tiered_tree, given the cost of one of its levels.
  template <class CostOfLevel>
  Tuned best_tiered_radix(CostOfLevel cost_of) const {
    return best_radix(node, [&](std::uint32_t radix) {
      Cost cost;
      for (std::size_t tier = 0; tier < tier_count_; ++tier) cost += cost_of(tiers_[tier], radix);
      return cost;
    });
  }

  // The subgroups of RankView.
  Level everyone, node, socket, node_leaders, socket_leaders, socket_leaders_in_node;
  std::uint32_t last_node_size;  // launchers leave the last node short
  std::uint32_t smallest_node_size;
  std::uint32_t oversubscription;
  std::uint64_t segment;  // these three of the slowest link in use
  std::uint64_t pipeline_segment;
  std::uint32_t segments_in_flight;

  Fixed bytes = 0;    // as in Call
  Fixed density = 1;  // the share of the blocks that are not empty
  Fixed excess = 0;   // what the longest block has over an ordinary one
  Fixed element = 1;
  Degrees degrees;
  bool rank_order = false, rounds_once = false;
  Geometry geometry = Geometry::none;
  bool folds_from_slots = false;  // inside a node, a message needs no buffer to be folded

 private:
  std::array<Level, 4> tiers_{};
  std::size_t tier_count_ = 0;
};

// An algorithm's best settings for a model, and what it costs with them.
struct Forecast {
  Cost cost;
  std::uint64_t segment = 0;
  std::uint32_t radix = 2, node_radix = 2, leaders = 1, blocks = 2;
  // The most bytes of scratch that a rank writes, and twice its longest fold: once for the message
  // and once for a copy that the user's op may need. Up to three segments go without saying.
  Fixed memory = 0;
};

}  // namespace ucg
