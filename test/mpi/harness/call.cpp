#include "call.hpp"

#include <array>

#include "forms.hpp"
#include "scenario.hpp"

#if MPI_VERSION >= 4
#define PASTE(a, b) a##b
#define SIZED(name) \
  std::get<std::is_same_v<Kind, LargeArguments>>(std::make_pair(name, PASTE(name, _c)))
#else
#define SIZED(name) name
#endif

#define FORMS(name, nonblocking) \
  std::make_tuple(SIZED(MPI_##name), SIZED(MPI_##nonblocking), SIZED(PERSISTENT(name)))

namespace {

using enum Collective;
using enum Traits::Blocks;

constexpr auto table = std::to_array<Traits>({
    // clang-format off
    //                                             send               receive            rooted reduces counts_vary
    {barrier,              "barrier",              none,              none,              true,  false,  false},
    {bcast,                "bcast",                none,              one,               true,  false,  false},
    {allreduce,            "allreduce",            one,               one,               false, true,   false},
    {reduce,               "reduce",               one,               one_at_root,       true,  true,   false},
    {allgather,            "allgather",            one,               each_rank,         false, false,  false},
    {allgatherv,           "allgatherv",           one,               each_rank,         false, false,  true},
    {alltoall,             "alltoall",             each_rank,         each_rank,         false, false,  false},
    {alltoallv,            "alltoallv",            each_rank,         each_rank,         false, false,  true},
    {alltoallw,            "alltoallw",            each_rank,         each_rank,         false, false,  true},
    {gather,               "gather",               one,               each_rank_at_root, true,  false,  false},
    {gatherv,              "gatherv",              one,               each_rank_at_root, true,  false,  true},
    {scatter,              "scatter",              each_rank_at_root, one,               true,  false,  false},
    {scatterv,             "scatterv",             each_rank_at_root, one,               true,  false,  true},
    {reduce_scatter,       "reduce_scatter",       each_rank,         one,               false, true,   true},
    {reduce_scatter_block, "reduce_scatter_block", each_rank,         one,               false, true,   false},
    {scan,                 "scan",                 one,               one,               false, true,   false},
    {exscan,               "exscan",               one,               one,               false, true,   false},
    // clang-format on
});

template <class Kind>
int post_as(const Call& call, MPI_Comm comm, const Kind& s, const Kind& r, MPI_Op op, bool in_place,
            MPI_Request* request) {
  const auto run = [&](auto forms, auto... arguments) {
    if (call.form == Form::blocking) return get<0>(forms)(arguments..., comm);
    if (call.form == Form::nonblocking) return get<1>(forms)(arguments..., comm, request);
    return get<2>(forms)(arguments..., comm, MPI_INFO_NULL, request);
  };
  const bool scatters = call.collective == scatter || call.collective == scatterv;
  const void* from = in_place && !scatters ? MPI_IN_PLACE : s.address;
  void* into = in_place && scatters ? MPI_IN_PLACE : r.address;
  const Kind& operands = in_place ? r : s;
  const int root = call.root;

  switch (call.collective) {
    case barrier: return run(std::make_tuple(MPI_Barrier, MPI_Ibarrier, PERSISTENT(Barrier)));
    case bcast: return run(FORMS(Bcast, Ibcast), into, r.count, r.type, root);
    case allreduce: return run(FORMS(Allreduce, Iallreduce), from, into, r.count, r.type, op);
    case reduce:
      return run(FORMS(Reduce, Ireduce), from, into, operands.count, operands.type, op, root);
    case allgather:
      return run(FORMS(Allgather, Iallgather), from, s.count, s.type, into, r.count, r.type);
    case allgatherv:
      return run(FORMS(Allgatherv, Iallgatherv), from, s.count, s.type, into, r.counts.data(),
                 r.displacements.data(), r.type);
    case alltoall:
      return run(FORMS(Alltoall, Ialltoall), from, s.count, s.type, into, r.count, r.type);
    case alltoallv:
      return run(FORMS(Alltoallv, Ialltoallv), from, s.counts.data(), s.displacements.data(),
                 s.type, into, r.counts.data(), r.displacements.data(), r.type);
    case alltoallw:
      return run(FORMS(Alltoallw, Ialltoallw), from, s.counts.data(), s.displacements.data(),
                 s.types.data(), into, r.counts.data(), r.displacements.data(), r.types.data());
    case gather:
      return run(FORMS(Gather, Igather), from, s.count, s.type, into, r.count, r.type, root);
    case gatherv:
      return run(FORMS(Gatherv, Igatherv), from, s.count, s.type, into, r.counts.data(),
                 r.displacements.data(), r.type, root);
    case scatter:
      return run(FORMS(Scatter, Iscatter), from, s.count, s.type, into, r.count, r.type, root);
    case scatterv:
      return run(FORMS(Scatterv, Iscatterv), from, s.counts.data(), s.displacements.data(), s.type,
                 into, r.count, r.type, root);
    case reduce_scatter:
      return run(FORMS(Reduce_scatter, Ireduce_scatter), from, into, operands.counts.data(),
                 operands.type, op);
    case reduce_scatter_block:
      return run(FORMS(Reduce_scatter_block, Ireduce_scatter_block), from, into, r.count, r.type,
                 op);
    case scan: return run(FORMS(Scan, Iscan), from, into, r.count, r.type, op);
    case exscan: return run(FORMS(Exscan, Iexscan), from, into, r.count, r.type, op);
  }
  return MPI_ERR_OTHER;
}

}  // namespace

std::span<const Form> served_forms(bool needs_hook) {
  static constexpr std::array forms{Form::blocking, Form::nonblocking, Form::persistent};
  const bool only_blocks = has_option("blocking_only") || (needs_hook && has_option("no_hook"));
  return std::span(forms).first(only_blocks ? 1 : forms.size());
}

std::span<const Traits> all_collectives() { return table; }

const Traits& traits_of(Collective collective) {
  return table.at(static_cast<std::size_t>(collective));
}

std::string describe(const Call& call) {
  constexpr std::array forms{"blocking", "non-blocking", "persistent"};
  return fmt::format("{} {}{}{}, root {}, {}{} {}, {}{}, from {} into {}",
                     forms.at(static_cast<std::size_t>(call.form)), traits_of(call.collective).name,
                     call.large_count ? "_c" : "", call.in_place ? " in place" : "", call.root,
                     call.counts ? "about " : "", call.count, element_of(call.element).name,
                     call.user_op ? "user " : "", name_of(call.op), describe(call.send.shape),
                     describe(call.receive.shape));
}

int post(const Call& call, MPI_Comm comm, const Buffer& send, const Buffer& receive, MPI_Op op,
         bool in_place, MPI_Request* request) {
  using Large = std::conditional_t<MPI_VERSION >= 4, LargeArguments, PlainArguments>;
  return call.large_count ? post_as(call, comm, send.arguments<Large>(), receive.arguments<Large>(),
                                    op, in_place, request)
                          : post_as(call, comm, send.arguments<PlainArguments>(),
                                    receive.arguments<PlainArguments>(), op, in_place, request);
}
