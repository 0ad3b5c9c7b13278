#include "mpi/core/bridge.hpp"

#include <algorithm>

#include "util/hash.hpp"

namespace ucg::mpi {
namespace {

// A stage of a non-blocking call is a persistent request, of which a group has only so many.
constexpr uint64_t calls_for_each_group = 1U << 23U;

std::vector<uint32_t> joined(std::vector<uint32_t> first, const std::vector<uint32_t>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Bridge::Bridge(const Communicator& inter, Derivation derivation, const std::vector<uint32_t>& ranks)
    : inter_(inter),
      derivation_(std::move(derivation)),
      local_(ranks.begin(), ranks.begin() + inter.size()),
      remote_(ranks.begin() + inter.size(), ranks.end()) {}

Communicator& Bridge::local() { return use(Kind::local); }
Communicator& Bridge::both() { return use(Kind::both); }
Communicator& Bridge::leaders() { return use(Kind::leaders); }
Communicator& Bridge::root_and_other_side(int root) { return use(Kind::other_side, root); }
Communicator& Bridge::root_and_other_leader(int root) { return use(Kind::other_leader, root); }

std::vector<uint32_t> Bridge::members_of(Kind kind, int root) const {
  const std::vector<uint32_t>& first = comes_first() ? local_ : remote_;
  const std::vector<uint32_t>& second = comes_first() ? remote_ : local_;
  const std::vector<uint32_t>& opposite_root = root == MPI_ROOT ? remote_ : local_;
  switch (kind) {
    case Kind::local: return local_;
    case Kind::both: return joined(first, second);
    case Kind::leaders: return {first.front(), second.front()};
    case Kind::other_side: return joined({process_of(root)}, opposite_root);
    case Kind::other_leader: break;
  }
  return {process_of(root), opposite_root.front()};
}

Communicator& Bridge::use(Kind kind, int root) {
  Entry& entry = groups_[{kind, root}];
  if (entry.calls % calls_for_each_group == 0) {
    const std::vector<uint32_t> members = members_of(kind, root);
    const auto own = std::ranges::find(members, local_[rank()]) - members.begin();
    // The group's id also depends on its members. The keys of children have small numbers.
    const uint64_t key =
        hash_combine(derivation_.key, ~(entry.calls + static_cast<uint64_t>(kind)));
    entry.comm = std::make_shared<Communicator>(Derivation{derivation_.parent, key}, members,
                                                static_cast<int>(own));
  }
  ++entry.calls;
  return *entry.comm;
}

}  // namespace ucg::mpi
