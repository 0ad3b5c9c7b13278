// From a communicator's handle to the core's object, which the host keeps as an attribute.
#pragma once

#include <array>
#include <atomic>

#include "mpi/core/communicator.hpp"
#include "mpi/core/datatype.hpp"

namespace ucg::mpi::communicators {

// Outside these two, nothing is found.
void open();
void close();

// Lasts for a call that frees a communicator. The host may delete our attribute before the user's,
// whose callbacks may still call collectives. By then MPICH's list of attributes is unfit to
// search.
class CommFreeGuard {
 public:
  explicit CommFreeGuard(const MPI_Comm* handle);
  CommFreeGuard(const CommFreeGuard&) = delete;
  ~CommFreeGuard();

  // This thread's, or null.
  static CommFreeGuard* to(MPI_Comm handle);

  Communicator* communicator();
  void note_attribute_gone() { attached_ = false; }

 private:
  MPI_Comm handle_;
  CommFreeGuard* outer_;
  std::shared_ptr<Communicator> comm_;
  bool attached_ = false;
};

// Each thread remembers a few answers. Handles are used again, so any free voids them all.
struct Memo {
  MPI_Comm handle;
  uint64_t frees;
  Communicator* comm;
};
constexpr int memo_bits = 4;
using Memos = std::array<Memo, 1 << memo_bits>;
inline bool has_threads = false;

// Finding a thread's variable takes a call, in a library that is loaded late.
inline Memos& memos() {
  static constinit Memos shared{};
  static constinit thread_local Memos own{};
  if (has_threads) [[unlikely]]
    return own;
  return shared;
}

inline std::atomic<uint64_t> frees = 1;

Communicator* look_up(MPI_Comm handle) noexcept;

// Null if the host would refuse the handle.
inline Communicator* find(MPI_Comm handle) noexcept {
  const Memo& memo = memos()[slot_of(handle, memo_bits)];
  if (memo.handle == handle && memo.frees == frees.load(std::memory_order_relaxed)) [[likely]]
    return memo.comm;
  return look_up(handle);
}

}  // namespace ucg::mpi::communicators
