// The groups on which an intercommunicator's collectives run. Each holds just the ranks that have a
// part in it, and comes from the parent group with no message, when it is first needed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "mpi/core/communicator.hpp"

namespace ucg::mpi {

class Bridge {
 public:
  // `ranks` has the parent's rank of each local process, and then of each remote one.
  Bridge(const Communicator& inter, Derivation derivation, const std::vector<uint32_t>& ranks);

  int rank() const { return inter_.rank(); }
  int local_size() const { return static_cast<int>(local_.size()); }
  int remote_size() const { return static_cast<int>(remote_.size()); }
  // Where this side and the other begin in `both` and in `leaders`.
  bool comes_first() const { return local_.front() < remote_.front(); }

  // Each of these counts as one call on the group.
  Communicator& local();
  Communicator& both();
  Communicator& leaders();  // rank 0 of each side
  // `root` is as in the call, and not MPI_PROC_NULL. In these two it has rank 0.
  Communicator& root_and_other_side(int root);
  Communicator& root_and_other_leader(int root);

 private:
  enum class Kind : std::uint8_t { local, both, leaders, other_side, other_leader };
  struct Entry {
    std::shared_ptr<Communicator> comm;
    uint64_t calls = 0;
  };

  uint32_t process_of(int root) const { return root == MPI_ROOT ? local_[rank()] : remote_[root]; }
  std::vector<uint32_t> members_of(Kind kind, int root) const;
  Communicator& use(Kind kind, int root = MPI_ROOT);

  const Communicator& inter_;
  Derivation derivation_;
  std::vector<uint32_t> local_, remote_;
  std::map<std::pair<Kind, int>, Entry> groups_;
};

}  // namespace ucg::mpi
