#include "select/later_hucx.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "util/text.hpp"

namespace ucg {
namespace {

using enum Collective;

constexpr auto later_ids = std::to_array<LaterId>({
    {barrier, 8, "node_aware", "node-aware in-network"},
    {barrier, 9, "node_aware", "socket-aware in-network"},
    {barrier, 10, "node_aware", "node-aware parallel"},
    {bcast, 5, "node_aware", "node-aware in-network"},
    {bcast, 6, "chain"},
    {bcast, 7, "node_aware", "subnet-aware k-nomial"},
    {bcast, 8, "scatter_allgather"},
    {bcast, 10, "knomial"},
    {bcast, 11, "scatter_allgather"},
    {bcast, 12, "chain", "modified increasing ring"},
    {bcast, 13, "chain", "modified increasing two-ring"},
    {bcast, 14, "scatter_allgather", "modified long"},
    {allreduce, 9, "node_aware", "node-aware in-network"},
    {allreduce, 10, "node_aware", "socket-aware in-network"},
    {allreduce, 11, "multileader_doubling", "node-aware parallel"},
    {allreduce, 12, "rabenseifner"},
    {allreduce, 13, "multileader_rabenseifner"},
    {allreduce, 14, "multileader_rabenseifner", "socket-aware Rabenseifner"},
    {allreduce, 15, "node_aware", "subnet-aware k-nomial"},
    {reduce, 1, "knomial"},
    {allgatherv, 1, "ring", "neighbour exchange"},
    {allgatherv, 2, "ring"},
    {allgatherv, 3, "ring", "ring for HPL"},
    {allgatherv, 4, "linear"},
    {allgatherv, 5, "bruck"},
    {allgatherv, 6, "node_aware", "node-aware rolling"},
    {alltoallv, 1, "pairwise", "Ladd"},
    {alltoallv, 2, "node_leaders"},
    {gather, 1, "linear"},
    {gather, 2, "node_aware", "node-aware linear"},
    {gather, 3, "knomial"},
    {gather, 4, "node_aware"},
    {gatherv, 1, "linear"},
    {gatherv, 2, "node_aware", "node-aware linear"},
    {gatherv, 3, "knomial"},
    {gatherv, 4, "node_aware"},
    {scatter, 1, "linear"},
    {scatter, 2, "knomial"},
    {scatter, 3, "node_aware"},
    {scatterv, 1, "linear"},
    {scatterv, 2, "knomial"},
    {scatterv, 3, "node_aware"},
    {reduce_scatter, 1, "linear"},
    {reduce_scatter, 2, "ring"},
    {reduce_scatter_block, 1, "linear"},
    {reduce_scatter_block, 2, "ring"},
});

}  // namespace

const LaterId* find_later_id(Collective collective, std::string_view text) {
  const std::string word = as_name(text);
  const char* const end = word.data() + word.size();
  unsigned id = 0;
  if (std::from_chars(word.data(), end, id).ptr != end) return nullptr;
  const auto* found = std::ranges::find_if(
      later_ids, [&](const LaterId& it) { return it.collective == collective && it.id == id; });
  return found != later_ids.end() ? found : nullptr;
}

}  // namespace ucg
