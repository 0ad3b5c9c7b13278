#include "algorithms/registry.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/recipe.hpp"

namespace ucg {

// The recipes, a declaration for each file in families/.
extern const Recipe bruck_allgather, bruck_alltoall, dissemination_barrier, node_aware_allgather;
extern const Recipe circulant_allgather, circulant_allreduce, circulant_reduce_scatter;
extern const Recipe circulant_bcast, circulant_reduce, node_circulant_bcast, node_circulant_reduce;
extern const Recipe double_tree_allreduce, double_tree_bcast, double_tree_reduce;
extern const Recipe doubling_allgather, node_scatter_allgather_bcast, scatter_allgather_bcast;
extern const Recipe binomial_gather, binomial_scatter, knomial_gather, knomial_reduce_scatter,
    knomial_scatter, linear_gather, linear_scatter, node_aware_gather, node_aware_scatter;
extern const Recipe knomial_allreduce, linear_allreduce, node_aware_allreduce,
    node_doubling_binomial, node_doubling_knomial, node_knomial_allreduce, socket_doubling_binomial,
    socket_doubling_knomial, socket_knomial_allreduce;
extern const Recipe direct_allreduce, direct_reduce, linear_allgather, linear_reduce_scatter;
extern const Recipe allgather_as_allgatherv, allgather_as_allreduce, allgather_as_alltoall,
    allgather_as_gather_bcast, allreduce_as_reduce_bcast, allreduce_as_reducescatterblock_allgather,
    allreduce_as_reducescatter_allgatherv, alltoall_as_alltoallv, bcast_as_allgatherv,
    bcast_as_scatter_allgather, gather_as_allgather, gather_as_gatherv, gather_as_reduce,
    reduce_as_allreduce, reduce_as_reducescatterblock_gather, reduce_as_reducescatter_gatherv,
    reduce_as_reducescatter, reducescatterblock_as_reduce_scatter,
    reducescatterblock_as_reducescatter, reducescatterblock_as_allreduce,
    scan_as_exscan_reducelocal, scatter_as_bcast, scatter_as_scatterv;
extern const Recipe multileader_doubling, multileader_pipeline, multileader_rabenseifner,
    multileader_ring;
extern const Recipe doubling_allreduce, multiplying_allreduce;
extern const Recipe node_aware_alltoall, node_leaders_alltoall;
extern const Recipe linear_alltoall, pairwise_alltoall, pairwise_reduce_scatter, sparse_alltoall;
extern const Recipe binary_tree_bcast, binary_tree_reduce, chain_bcast, chain_reduce,
    node_binary_tree_bcast, node_chain_bcast;
extern const Recipe halving_reduce_scatter, rabenseifner_allreduce, rabenseifner_reduce;
extern const Recipe ring_allgather, ring_allreduce, ring_reduce_scatter;
extern const Recipe chain_exscan, chain_scan, doubling_exscan, doubling_scan, multiplying_exscan,
    multiplying_scan, linear_exscan, linear_scan, node_aware_exscan, node_aware_scan;
extern const Recipe binomial_bcast, binomial_reduce, knomial_bcast, knomial_reduce, linear_bcast,
    linear_reduce, node_aware_bcast, node_aware_reduce, node_binomial_bcast, node_knomial_bcast,
    node_knomial_binomial_bcast;

namespace {

using enum Collective;
using enum Order;
using namespace needs;

constexpr unsigned regular = even_nodes | consecutive_nodes;
constexpr unsigned sockets = regular | bound_ranks | even_sockets;
constexpr unsigned small = small_datatype;
constexpr bool cut = true;
constexpr bool whole = false;
constexpr bool relays = true;
constexpr bool once = true;

// Rows are grouped by collective. Of two with the same forecast, `auto` takes the first.
constexpr auto table = std::to_array<Algorithm>({
    // clang-format off
    // collective, name, id, recipe, order, segments, needs, relays, rounds once
    {barrier, "recursive_doubling",       1, &doubling_allreduce,       any, whole, nothing},
    {barrier, "node_doubling_binomial",   2, &node_doubling_binomial,   any, whole, nothing},
    {barrier, "socket_doubling_binomial", 3, &socket_doubling_binomial, any, whole, sockets},
    {barrier, "node_doubling_knomial",    4, &node_doubling_knomial,    any, whole, regular},
    {barrier, "socket_doubling_knomial",  5, &socket_doubling_knomial,  any, whole, sockets},
    {barrier, "node_knomial",             6, &node_knomial_allreduce,   any, whole, regular},
    {barrier, "socket_knomial",           7, &socket_knomial_allreduce, any, whole, sockets | shared_sockets},
    {barrier, "linear",                   0, &linear_allreduce,         any, whole, nothing},
    {barrier, "knomial",                  0, &knomial_allreduce,        any, whole, nothing},
    {barrier, "dissemination",            0, &dissemination_barrier,    any, whole, nothing},
    {barrier, "node_aware",               0, &node_aware_allreduce,     any, whole, nothing},

    {bcast, "binomial",               1, &binomial_bcast,               any, cut, nothing},
    {bcast, "node_binomial",          2, &node_binomial_bcast,          any, cut, nothing},
    {bcast, "node_knomial",           3, &node_knomial_bcast,           any, cut, regular},
    {bcast, "node_knomial_binomial",  4, &node_knomial_binomial_bcast,  any, cut, regular},
    {bcast, "linear",                 0, &linear_bcast,                 any, cut, nothing},
    {bcast, "knomial",                0, &knomial_bcast,                any, cut, nothing},
    {bcast, "chain",                  0, &chain_bcast,                  any, cut, nothing},
    {bcast, "binary_tree",            0, &binary_tree_bcast,            any, cut, nothing},
    {bcast, "scatter_allgather",      0, &scatter_allgather_bcast,      any, cut, nothing},
    {bcast, "node_aware",             0, &node_aware_bcast,             any, cut, nothing},
    {bcast, "node_chain",             0, &node_chain_bcast,             any, cut, nothing},
    {bcast, "node_binary_tree",       0, &node_binary_tree_bcast,       any, cut, nothing},
    {bcast, "node_scatter_allgather", 0, &node_scatter_allgather_bcast, any, cut, nothing},
    {bcast, "circulant",              0, &circulant_bcast,              any, cut, nothing},
    {bcast, "node_circulant",         0, &node_circulant_bcast,         any, cut, nothing},
    {bcast, "double_binary_tree",     0, &double_tree_bcast,            any, cut, nothing},
    {bcast, "bcast_as_allgatherv",        0, &bcast_as_allgatherv,        any, cut, nothing},
    {bcast, "bcast_as_scatter_allgather", 0, &bcast_as_scatter_allgather, any, cut, nothing},

    {allreduce, "recursive_doubling",       1, &doubling_allreduce,       fixed, cut, nothing},
    {allreduce, "node_doubling_binomial",   2, &node_doubling_binomial,   any,   cut, small},
    {allreduce, "socket_doubling_binomial", 3, &socket_doubling_binomial, any,   cut, small | sockets},
    {allreduce, "ring",                     4, &ring_allreduce,           ranks, cut, nothing},
    {allreduce, "node_doubling_knomial",    5, &node_doubling_knomial,    any,   cut, small | regular},
    {allreduce, "socket_doubling_knomial",  6, &socket_doubling_knomial,  any,   cut, small | sockets},
    {allreduce, "node_knomial",             7, &node_knomial_allreduce,   any,   cut, small | regular},
    {allreduce, "socket_knomial",           8, &socket_knomial_allreduce, any,   cut, small | sockets | shared_sockets},
    {allreduce, "linear",                   0, &linear_allreduce,         ranks, cut, nothing, !relays, once},
    {allreduce, "knomial",                  0, &knomial_allreduce,        ranks, cut, nothing},
    {allreduce, "recursive_multiplying",    0, &multiplying_allreduce,    ranks, cut, nothing},
    {allreduce, "direct",                   0, &direct_allreduce,         ranks, cut, nothing, !relays, once},
    {allreduce, "rabenseifner",             0, &rabenseifner_allreduce,   fixed, cut, nothing},
    {allreduce, "circulant",                0, &circulant_allreduce,      any,   cut, nothing},
    {allreduce, "node_aware",               0, &node_aware_allreduce,     any,   cut, nothing},
    {allreduce, "multileader_doubling",     0, &multileader_doubling,     any,   cut, nothing, !relays, once},
    {allreduce, "multileader_rabenseifner", 0, &multileader_rabenseifner, any,   cut, nothing, !relays, once},
    {allreduce, "multileader_ring",         0, &multileader_ring,         any,   cut, nothing, !relays, once},
    {allreduce, "multileader_pipeline",     0, &multileader_pipeline,     any,   cut, nothing, !relays, once},
    {allreduce, "double_binary_tree",       0, &double_tree_allreduce,    any,   cut, nothing},
    {allreduce, "allreduce_as_reduce_bcast",                 0, &allreduce_as_reduce_bcast,                 ranks, cut, nothing},
    {allreduce, "allreduce_as_reducescatterblock_allgather", 0, &allreduce_as_reducescatterblock_allgather, ranks, cut, nothing},
    {allreduce, "allreduce_as_reducescatter_allgatherv",     0, &allreduce_as_reducescatter_allgatherv,     ranks, cut, nothing},

    {reduce, "linear",       0, &linear_reduce,       ranks, cut, nothing, !relays, once},
    {reduce, "binomial",     0, &binomial_reduce,     fixed, cut, nothing},
    {reduce, "knomial",      0, &knomial_reduce,      ranks, cut, nothing},
    {reduce, "direct",       0, &direct_reduce,       ranks, cut, nothing, !relays, once},
    {reduce, "rabenseifner", 0, &rabenseifner_reduce, fixed, cut, nothing},
    {reduce, "chain",        0, &chain_reduce,        any,   cut, nothing},
    {reduce, "binary_tree",  0, &binary_tree_reduce,  any,   cut, nothing},
    {reduce, "node_aware",   0, &node_aware_reduce,   any,   cut, nothing, !relays, once},
    {reduce, "circulant",          0, &circulant_reduce,      any, cut, nothing},
    {reduce, "node_circulant",     0, &node_circulant_reduce, any, cut, nothing},
    {reduce, "double_binary_tree", 0, &double_tree_reduce,    any, cut, nothing},
    {reduce, "reduce_as_allreduce",                 0, &reduce_as_allreduce,                 ranks, cut, nothing},
    {reduce, "reduce_as_reducescatterblock_gather", 0, &reduce_as_reducescatterblock_gather, ranks, cut, nothing},
    {reduce, "reduce_as_reducescatter_gatherv",     0, &reduce_as_reducescatter_gatherv,     ranks, cut, nothing},
    {reduce, "reduce_as_reducescatter",             0, &reduce_as_reducescatter,             ranks, cut, nothing},

    {allgather, "linear",             0, &linear_allgather,     any, cut,   nothing},
    {allgather, "recursive_doubling", 0, &doubling_allgather,   any, whole, power_of_two},
    {allgather, "ring",               0, &ring_allgather,       any, cut,   nothing},
    {allgather, "bruck",              0, &bruck_allgather,      any, whole, nothing},
    {allgather, "circulant",          0, &circulant_allgather,  any, whole, nothing},
    {allgather, "node_aware",         0, &node_aware_allgather, any, whole, consecutive_nodes},
    {allgather, "allgather_as_allgatherv",   0, &allgather_as_allgatherv,   any, whole, nothing},
    {allgather, "allgather_as_allreduce",    0, &allgather_as_allreduce,    any, whole, nothing},
    {allgather, "allgather_as_alltoall",     0, &allgather_as_alltoall,     any, whole, nothing},
    {allgather, "allgather_as_gather_bcast", 0, &allgather_as_gather_bcast, any, whole, nothing},

    {allgatherv, "linear",     0, &linear_allgather,     any, cut,   nothing},
    {allgatherv, "ring",       0, &ring_allgather,       any, cut,   nothing},
    {allgatherv, "bruck",      0, &bruck_allgather,      any, whole, nothing},
    {allgatherv, "circulant",  0, &circulant_allgather,  any, whole, nothing},
    {allgatherv, "node_aware", 0, &node_aware_allgather, any, whole, consecutive_nodes},

    {alltoall, "linear",     0, &linear_alltoall,     any, cut,   nothing},
    {alltoall, "pairwise",   0, &pairwise_alltoall,   any, cut,   nothing},
    {alltoall, "bruck",      0, &bruck_alltoall,      any, whole, nothing},
    {alltoall, "node_aware", 0, &node_aware_alltoall, any, whole, regular},
    {alltoall, "alltoall_as_alltoallv", 0, &alltoall_as_alltoallv, any, whole, nothing},

    {alltoallv, "linear",       0, &linear_alltoall,       any, whole, nothing},
    {alltoallv, "pairwise",     0, &pairwise_alltoall,     any, whole, nothing},
    {alltoallv, "sparse",       0, &sparse_alltoall,       any, whole, nothing},
    {alltoallv, "bruck",        0, &bruck_alltoall,        any, whole, nothing, relays},
    {alltoallv, "node_aware",   0, &node_aware_alltoall,   any, whole, regular, relays},
    {alltoallv, "node_leaders", 0, &node_leaders_alltoall, any, whole, consecutive_nodes, relays},

    {alltoallw, "linear",       0, &linear_alltoall,       any, whole, nothing},
    {alltoallw, "pairwise",     0, &pairwise_alltoall,     any, whole, nothing},
    {alltoallw, "sparse",       0, &sparse_alltoall,       any, whole, nothing},
    {alltoallw, "bruck",        0, &bruck_alltoall,        any, whole, nothing, relays},
    {alltoallw, "node_aware",   0, &node_aware_alltoall,   any, whole, regular, relays},
    {alltoallw, "node_leaders", 0, &node_leaders_alltoall, any, whole, consecutive_nodes, relays},

    {gather, "linear",     0, &linear_gather,     any, cut,   nothing},
    {gather, "binomial",   0, &binomial_gather,   any, whole, nothing},
    {gather, "knomial",    0, &knomial_gather,    any, whole, nothing},
    {gather, "node_aware", 0, &node_aware_gather, any, whole, consecutive_nodes},
    {gather, "gather_as_allgather", 0, &gather_as_allgather, any, whole, nothing},
    {gather, "gather_as_gatherv",   0, &gather_as_gatherv,   any, whole, nothing},
    {gather, "gather_as_reduce",    0, &gather_as_reduce,    any, whole, nothing},

    {gatherv, "linear",     0, &linear_gather,     any, whole, nothing},
    {gatherv, "binomial",   0, &binomial_gather,   any, whole, nothing, relays},
    {gatherv, "knomial",    0, &knomial_gather,    any, whole, nothing, relays},
    {gatherv, "node_aware", 0, &node_aware_gather, any, whole, consecutive_nodes, relays},

    {scatter, "linear",     0, &linear_scatter,     any, cut,   nothing},
    {scatter, "binomial",   0, &binomial_scatter,   any, whole, nothing},
    {scatter, "knomial",    0, &knomial_scatter,    any, whole, nothing},
    {scatter, "node_aware", 0, &node_aware_scatter, any, whole, consecutive_nodes},
    {scatter, "scatter_as_bcast",    0, &scatter_as_bcast,    any, whole, nothing},
    {scatter, "scatter_as_scatterv", 0, &scatter_as_scatterv, any, whole, nothing},

    {scatterv, "linear",     0, &linear_scatter,     any, whole, nothing},
    {scatterv, "binomial",   0, &binomial_scatter,   any, whole, nothing, relays},
    {scatterv, "knomial",    0, &knomial_scatter,    any, whole, nothing, relays},
    {scatterv, "node_aware", 0, &node_aware_scatter, any, whole, consecutive_nodes, relays},

    {reduce_scatter, "linear",            0, &linear_reduce_scatter,    ranks, cut,   nothing, !relays, once},
    {reduce_scatter, "pairwise",          0, &pairwise_reduce_scatter,  any,   cut,   nothing},
    {reduce_scatter, "ring",              0, &ring_reduce_scatter,      any,   cut,   nothing},
    {reduce_scatter, "recursive_halving", 0, &halving_reduce_scatter,   fixed, whole, nothing},
    {reduce_scatter, "circulant",         0, &circulant_reduce_scatter, any,   whole, nothing},
    {reduce_scatter, "knomial",           0, &knomial_reduce_scatter,   ranks, whole, nothing},

    {reduce_scatter_block, "linear",            0, &linear_reduce_scatter,    ranks, cut,   nothing, !relays, once},
    {reduce_scatter_block, "pairwise",          0, &pairwise_reduce_scatter,  any,   cut,   nothing},
    {reduce_scatter_block, "ring",              0, &ring_reduce_scatter,      any,   cut,   nothing},
    {reduce_scatter_block, "recursive_halving", 0, &halving_reduce_scatter,   fixed, whole, nothing},
    {reduce_scatter_block, "circulant",         0, &circulant_reduce_scatter, any,   whole, nothing},
    {reduce_scatter_block, "knomial",           0, &knomial_reduce_scatter,   ranks, whole, nothing},
    {reduce_scatter_block, "reducescatterblock_as_reduce_scatter", 0, &reducescatterblock_as_reduce_scatter, ranks, whole, nothing},
    {reduce_scatter_block, "reducescatterblock_as_reducescatter",  0, &reducescatterblock_as_reducescatter,  ranks, whole, nothing},
    {reduce_scatter_block, "reducescatterblock_as_allreduce",      0, &reducescatterblock_as_allreduce,      ranks, whole, nothing},

    {scan, "recursive_doubling",    0, &doubling_scan,    fixed, cut, nothing},
    {scan, "recursive_multiplying", 0, &multiplying_scan, ranks, cut, nothing},
    {scan, "chain",                 0, &chain_scan,       ranks, cut, nothing},
    {scan, "linear",                0, &linear_scan,      ranks, cut, nothing},
    {scan, "node_aware",            0, &node_aware_scan,  ranks, cut, consecutive_nodes},
    {scan, "scan_as_exscan_reducelocal", 0, &scan_as_exscan_reducelocal, ranks, cut, nothing},

    {exscan, "recursive_doubling",    0, &doubling_exscan,    fixed, cut, nothing},
    {exscan, "recursive_multiplying", 0, &multiplying_exscan, ranks, cut, nothing},
    {exscan, "chain",                 0, &chain_exscan,       ranks, cut, nothing},
    {exscan, "linear",                0, &linear_exscan,      ranks, cut, nothing},
    {exscan, "node_aware",            0, &node_aware_exscan,  ranks, cut, consecutive_nodes},
    // clang-format on
});

static_assert(std::ranges::is_sorted(table, {}, &Algorithm::collective));

template <class Field>
const Algorithm* find_by(Collective collective, Field Algorithm::* field, Field value) {
  const std::span<const Algorithm> rows = algorithms_of(collective);
  const auto found = std::ranges::find(rows, value, field);
  return found == rows.end() ? nullptr : &*found;
}

}  // namespace

unsigned unmet_needs(const Layout& layout) {
  const auto unless = [](bool met, unsigned need) { return met ? nothing : need; };
  return unless(layout.all_bound(), bound_ranks) | unless(layout.nodes().even(), even_nodes) |
         unless(layout.nodes().consecutive(), consecutive_nodes) |
         unless(layout.sockets().even(), even_sockets) |
         unless(layout.sockets().largest() > 1, shared_sockets) |
         unless(std::has_single_bit(layout.size()), power_of_two);
}

std::span<const Algorithm> algorithms_of(Collective collective) {
  return std::ranges::equal_range(table, collective, {}, &Algorithm::collective);
}

const Algorithm* find_algorithm(Collective collective, std::string_view name) {
  return find_by(collective, &Algorithm::name, name);
}

const Algorithm* find_algorithm(Collective collective, unsigned id) {
  return id == 0 ? nullptr : find_by(collective, &Algorithm::id, id);
}

Schedule build_schedule(const Algorithm& algorithm, const ScheduleSpec& spec) {
  Builder builder(algorithm.collective, spec);
  if (const Composition* composition = composition_of(algorithm)) {
    Composer stages(builder, *composition);
    composition->build(builder, stages);
  } else {
    algorithm.recipe->build(builder);
  }
  return std::move(builder).finish();
}

}  // namespace ucg
