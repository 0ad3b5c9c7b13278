// What libucg asks of a component: to run one rank's part in a collective.
//
// This is C++ and private to one build, so libucg accepts only a module of its own version.
#pragma once

#include <ucg/ucg.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "algorithms/registry.hpp"
#include "reduce/kernels.hpp"
#include "topo/layout.hpp"
#include "transport/tag.hpp"

namespace ucg {

class Link;
class Network;

// The processes of a group.
struct Members {
  Rank rank;
  Layout layout;
  std::vector<Link*> links;                // by rank; null for this process
  Network* network;                        // may be null if there is one member
  std::uint64_t cache_share = UINT64_MAX;  // this process's bytes of the last-level cache
};

// The tags of one lane of one group.
struct Tags {
  Tag to(Rank peer) const { return sender_tag(first_sender_ids[peer] + rank) | lane; }
  Tag from(Rank peer) const { return sender_tag(first_sender_ids[rank] + peer) | lane; }

  const std::uint64_t* first_sender_ids;  // by rank: that member knows rank r by this id plus r
  Rank rank;
  std::uint32_t lane;
};

// A call's checked arguments. Buffers that it does not use on this rank are null.
struct Operands {
  Collective collective = Collective::barrier;
  bool in_place = false;
  Rank root = 0;
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  std::size_t count = 0;  // of the vector, or of this rank's block
  std::size_t element_size = 1;
  ucg_blocks_t input_blocks{}, output_blocks{};  // where the lengths of blocks vary
  Kernel kernel = nullptr;
  ucg_user_op_t user_op{};  // if there is no kernel

  // What the pieces of a message keep whole, so that a kernel can use each where it lies.
  std::size_t grain() const { return kernel != nullptr ? element_size : 1; }
};

// How a blocking call passes the time.
class Waiter {
 public:
  virtual void pause() = 0;

  unsigned polls_between_pauses = 1;

 protected:
  ~Waiter() = default;
};

// One algorithm with its parameters, prepared for one set of members.
class Routine {
 public:
  virtual ~Routine() = default;

  // A faster way through a small blocking call, which sends the same messages as an Execution.
  // Returns false, having done nothing, if the call is not of the kind that it serves.
  virtual bool run_short(const Operands& operands, Tags tags, Waiter& waiter) = 0;
};

// Runs one collective at a time and keeps its memory for the next. Failures are thrown as Error,
// after which it is fit only to be destroyed.
class Execution {
 public:
  virtual ~Execution() = default;

  // Neither waits; both return true at the end. The routine and operands must last until then.
  virtual bool start(Routine& routine, const Operands& operands, std::uint64_t segment,
                     Tags tags) = 0;
  virtual bool advance() = 0;

  virtual std::vector<Rank> awaited() const = 0;
  // Withdraws what can still be withdrawn, as destruction does, but frees nothing.
  virtual void cancel() noexcept {}
  // Between calls: frees the memory that no call since the last trim has needed.
  virtual void trim() = 0;
};

struct Component {
  const char* version;
  std::unique_ptr<Routine> (*make_routine)(const Members&, const Algorithm&, const Parameters&);
  std::unique_ptr<Execution> (*make_execution)();
};

}  // namespace ucg

// For a module's ucs_module_global_init.
extern "C" [[gnu::visibility("default")]] ucs_status_t ucg_component_register(
    const ucg::Component* component);
