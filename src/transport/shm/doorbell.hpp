// Wakes a process that sleeps until a neighbour writes to shared memory.
//
// The sleeper shows the number of its sleep in its arena. A neighbour reads that after each write,
// and sends one datagram for each number. It needs no fence: a write that crosses the number is
// found when the sleeper looks again, after a short first sleep.
#pragma once

#include <atomic>
#include <cstdint>

#include "util/descriptor.hpp"

namespace ucg {

class Doorbell {
 public:
  // The part in shared memory.
  struct Sign {
    std::atomic<std::uint64_t> sleep;  // 0 while awake, and otherwise ever higher
    std::uint64_t name;                // of the socket
    std::atomic<bool> awaits_notices;  // it sleeps, and data need not wake it
  };

  explicit Doorbell(Sign& sign);

  // Has every neighbour's next write ring. Returns false if that was so already.
  bool listen();
  // Has only a notice ring.
  void listen_for_notices();
  void stop_listening() const {
    if (sign_.sleep.load(std::memory_order_relaxed) != 0) sign_.sleep = 0;
    if (sign_.awaits_notices.load(std::memory_order_relaxed)) sign_.awaits_notices = false;
  }
  // Readable after a ring. Negative if there is no socket, which leaves the sleeper to its timer.
  int descriptor() const { return socket_.get(); }

  // Returns the number of the sleep that it has ended.
  [[gnu::cold]] std::uint64_t ring(const Sign& neighbor);

 private:
  void open();
  bool take_rings();

  Sign& sign_;
  Descriptor socket_;
  std::uint64_t sleeps_ = 0;
};

}  // namespace ucg
