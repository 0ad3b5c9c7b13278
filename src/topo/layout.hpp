// Which ranks of a group share a node or a socket. Every member holds the same layout.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

namespace ucg {

using Rank = std::uint32_t;

// Labels only: any numbers will do, and a socket's number means something only within its node.
struct Place {
  static constexpr std::int32_t unbound = -1;

  std::uint64_t node = 0;
  std::int32_t socket = unbound;
  std::int32_t numa = 0;   // within the socket
  std::int32_t cache = 0;  // the last-level cache, within the NUMA domain

  bool operator==(const Place&) const = default;
};

// A division of the ranks into units, numbered in the order of their lowest ranks.
class Partition {
 public:
  Partition() = default;
  // Ranks with equal labels form a unit.
  explicit Partition(std::span<const std::uint64_t> labels,
                     std::pmr::memory_resource* memory = std::pmr::get_default_resource());

  std::uint32_t units() const { return static_cast<std::uint32_t>(leaders_.size()); }
  std::uint32_t unit_of(Rank rank) const { return unit_of_[rank]; }
  // The rank's position among its unit's members.
  std::uint32_t index_of(Rank rank) const { return index_of_[rank]; }
  // In ascending order.
  std::span<const Rank> members(std::uint32_t unit) const {
    return std::span(members_).subspan(starts_[unit], starts_[unit + 1] - starts_[unit]);
  }
  // How many ranks the units before this one hold; `unit` may be units().
  std::uint32_t ranks_before(std::uint32_t unit) const { return starts_[unit]; }
  // The lowest rank of each unit.
  std::span<const Rank> leaders() const { return leaders_; }

  std::uint32_t smallest() const { return smallest_; }
  std::uint32_t largest() const { return largest_; }
  bool even() const { return even_; }
  bool consecutive() const { return consecutive_; }
  // Whether ranks are dealt to the units in turn.
  bool cyclic() const { return cyclic_; }

 private:
  std::pmr::vector<std::uint32_t> unit_of_, index_of_, starts_;
  std::pmr::vector<Rank> members_, leaders_;
  std::uint32_t smallest_ = UINT32_MAX, largest_ = 0;
  bool even_ = true;
  bool consecutive_ = true;
  bool cyclic_ = true;
};

// What joins the nodes. Over TCP, a message costs the CPU ten times as much.
enum class Fabric : std::uint8_t { rdma, tcp };

// Over TCP, the kernel's work is for each buffer that it hands to a card. One holds as many whole
// frames as fit 64 KiB, so at any usual MTU it holds a packet of this size and its headers.
inline constexpr std::uint32_t tcp_packet_bytes = 61 << 10U;

// What a node's link to the others says of itself. 0 where that is unknown, or there is no link.
struct Wire {
  std::uint32_t latency_ns = 0, megabytes_a_second = 0;
  std::uint64_t tcp_cards = 0;  // over which a long message may be spread
};

class Layout {
 public:
  // Of `memory`: five partitions, each with five arrays.
  static constexpr std::size_t most_bytes_a_rank = 5 * (5 * sizeof(Rank) + 1);

  // `oversubscription`: how many ranks take turns on one CPU, on the machine where that is most.
  explicit Layout(std::span<const Place> places, std::uint32_t oversubscription = 1,
                  Fabric fabric = Fabric::rdma, Wire wire = {},
                  std::pmr::memory_resource* memory = std::pmr::get_default_resource());

  Rank size() const { return size_; }
  const Partition& nodes() const { return nodes_; }
  // A node's unbound ranks count as one more socket.
  const Partition& sockets() const { return sockets_; }
  // The divisions of a node, finest first, of those by cache, NUMA domain and socket that divide it
  // further. Each unit lies within one of the next.
  std::span<const Partition> tiers() const { return tiers_; }
  bool all_bound() const { return all_bound_; }
  std::uint32_t oversubscription() const { return oversubscription_; }
  Fabric fabric() const { return fabric_; }
  Wire wire() const { return wire_; }

 private:
  Rank size_;
  Partition nodes_, sockets_;
  std::vector<Partition> tiers_;
  bool all_bound_;
  std::uint32_t oversubscription_;
  Fabric fabric_;
  Wire wire_;
};

}  // namespace ucg
