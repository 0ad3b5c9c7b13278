// What libucg asks of a module: to run one rank's part in a collective.
//
// This is C++ and private to one build, so libucg accepts only a module of its own version.
#pragma once

#include <ucg/ucg.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "algorithms/registry.hpp"
#include "algorithms/segments.hpp"
#include "builtin/operands.hpp"
#include "topo/layout.hpp"
#include "transport/header.hpp"
#include "transport/transfer.hpp"

namespace ucg {

class Link;
class Network;

// The processes of a group.
struct Members {
  Rank rank;
  Layout layout;
  std::function<Link*(Rank)> link;         // makes it if need be; null for this process
  Network* network;                        // may be null if there is one member
  std::uint64_t cache_share = UINT64_MAX;  // this process's bytes of the last-level cache
};

// How a blocking call passes the time.
class Waiter {
 public:
  // Returns false once the wait has become so long that someone should look into it.
  virtual bool pause() = 0;
  // Before each use. Returns false if the call may end before a packet has left its checkpoint.
  virtual bool may_use_transport() = 0;

  unsigned polls_between_pauses = 1;

 protected:
  ~Waiter() = default;
};

// All that the fast path needs of a plain call: with equal blocks, no gaps and no user's op.
struct SmallCall {
  std::array<std::byte*, 3> buffers;  // by Buffer; the scratch is the Checkpoint's
  std::size_t count, bytes;           // of the vector, or of a block
  Kernel kernel;
  Header header;
  Rank root;
  bool in_place;
};

// Where the fast path has stopped.
struct Checkpoint {
  static constexpr std::size_t scratch_bytes = 4096;

  std::uint32_t steps_done = 0;
  // The next step's, if that is a send which has begun.
  std::optional<Transfer> packet;
  alignas(64) std::array<std::byte, scratch_bytes> scratch;
};

// One algorithm with its parameters, prepared for one set of members.
class PlanCache {
 public:
  virtual ~PlanCache() = default;

  // Runs as much of a small blocking call as is simple. Returns false unless that is all of it.
  virtual bool run_fast_path(const SmallCall& call, Waiter& waiter, Checkpoint& checkpoint) = 0;
  virtual bool run_fast_path(const Operands& operands, const Header& header, Waiter& waiter,
                             Checkpoint& checkpoint) = 0;
};

// Runs one collective at a time and keeps its memory for the next. No member waits.
//
// After Mismatch or std::bad_alloc, the call must be stopped. After Error, the task is fit
// only to be destroyed.
class Task {
 public:
  virtual ~Task() = default;

  // Both return true at the end. The plan cache and operands must last until then.
  virtual bool start(PlanCache& plans, const Operands& operands, Segmenting segmenting,
                     const Header& header, Checkpoint* checkpoint) = 0;
  virtual bool advance() = 0;

  // Changes whenever the call moves.
  virtual std::uint64_t progress() const = 0;
  virtual std::vector<Rank> awaited() = 0;
  // For a peer that has left the call: drops what is for it. Returns false if it owes a message.
  virtual bool go_on_without(Rank peer) = 0;

  // To stop a call, repeat each in turn until it returns true. The buffers are then free.
  virtual bool stop_receiving() = 0;
  virtual bool stop_sending() = 0;
  // For a task that cannot go on, but must last: gives back the shared memory that it holds.
  virtual void abandon() noexcept = 0;

  // Between calls: frees the memory that no call since the last trim has needed.
  virtual void trim() = 0;
};

struct BuiltinModule {
  const char* version;
  std::unique_ptr<PlanCache> (*make_plan_cache)(const Members&, const Algorithm&,
                                                const Parameters&);
  std::unique_ptr<Task> (*make_task)();
};

}  // namespace ucg

// For a module's ucs_module_global_init.
extern "C" [[gnu::visibility("default")]] ucs_status_t ucg_builtin_register(
    const ucg::BuiltinModule* module);
