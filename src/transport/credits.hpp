// Flow control on a transport, which bounds a receiver's early data however many send.
//
// A sender starts with its share of a common window, and gets credit back as the receiver uses
// its packets. With none left it waits only for what its message's own packets hold, and otherwise
// leaves the message to be fetched. A receiver that sees either widens the window, out of a reserve
// for the few peers that it hears from.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace ucg {

// A process's, for all of its links.
struct CreditPool {
  static constexpr std::uint64_t common = 8 << 20U;
  static constexpr std::uint64_t widest_window = 2 << 20U;

  // Even in the largest job, the shortest message needs no rendezvous.
  std::uint64_t first_window() const {
    return std::clamp<std::uint64_t>(common / std::max<std::size_t>(peers, 1), 512, widest_window);
  }

  std::size_t peers = 0;  // that may send through the transport
  std::uint64_t reserve = 8 << 20U;
};

// One link's, in both directions.
class Credits {
 public:
  explicit Credits(CreditPool& pool) : pool_(pool), first_window_(pool.first_window()) {}
  Credits(const Credits&) = delete;
  Credits& operator=(const Credits&) = delete;
  ~Credits() { pool_.reserve += widening_; }

  // About what a packet takes of its receiver's memory.
  static std::uint64_t price_of(std::size_t bytes) { return std::bit_ceil(bytes) + 255; }

  bool can_afford(std::uint64_t price, std::uint64_t granted) const {
    return spent_ + price <= first_window_ + granted;
  }
  void spend(std::size_t bytes) { spent_ += price_of(bytes); }

  void refund(std::size_t bytes) { refunded_ += price_of(bytes); }
  void widen() {
    const std::uint64_t more = std::min(pool_.reserve / 32, CreditPool::widest_window - window());
    pool_.reserve -= more;
    widening_ += more;
  }
  // Whether so much is owed that it should not wait for a packet that goes anyway.
  bool is_overdue() const { return refunded_ + widening_ - told_ >= window() / 2; }
  // For the next packet to the peer.
  std::uint64_t grant() { return told_ = refunded_ + widening_; }

 private:
  std::uint64_t window() const { return first_window_ + widening_; }

  CreditPool& pool_;
  const std::uint64_t first_window_;
  std::uint64_t spent_ = 0;
  std::uint64_t refunded_ = 0, widening_ = 0, told_ = 0;
};

}  // namespace ucg
