// Transfers that can be given up at any moment: for control packets, and for all data in a context
// that must outlive failures.
//
// Neither UCP nor libfabric can stop a transfer that has begun: a late peer could still read a
// buffer that its owner has reused, or write to one that is freed. These go through a copy instead,
// which is kept for as long as the library needs it.
#pragma once

#include <cstddef>
#include <list>
#include <span>
#include <vector>

#include "transport/transfer.hpp"

namespace ucg {

// A transfer that finds its connection failed marks the endpoint as broken, and never finishes.
class Staging final : private Tracker {
 public:
  Transfer send(Endpoint& endpoint, const PacketHeader& header, std::span<const std::byte> data,
                bool offers);
  Transfer fetch(Endpoint& endpoint, Offer& offer, std::byte* into);

 private:
  struct Stage {
    std::vector<std::byte> copy;
    Transfer transfer;
    Endpoint* endpoint = nullptr;
    std::span<std::byte> target;  // of a fetch
    bool failed = false;
    std::list<Stage>::iterator position;
  };

  Stage& take(Endpoint& endpoint, std::size_t bytes);
  template <typename Step>
  static void attempt(Stage& stage, Step step);

  bool test(void* request) override;
  void release(void* request) noexcept override;

  std::list<Stage> spare_, in_use_, given_up_;
};

}  // namespace ucg
