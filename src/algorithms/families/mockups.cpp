// PGMPITuneLib's mock-ups. A collective should be no slower than these, so they show where it can
// be improved. Where the original pads a vector to equal shares, ours differ by an element.
#include <algorithm>

#include "algorithms/composition.hpp"
#include "algorithms/recipe.hpp"

namespace ucg {
namespace {

using enum Collective;
using enum Portion;

// Every mock-up below gives its stages, then its Charge, then what it does.
constexpr Recipe mockup(std::initializer_list<Stage> stages, Charge charge,
                        void (*build)(Builder&, Composer&)) {
  Composition composition{.charge = charge, .build = build};
  std::ranges::copy(stages, composition.slots.begin());
  return {.composition = composition};
}

Range output_or_scratch(Builder& plan) {
  const bool has_output = !traits_of(plan.collective()).rooted || plan.is_root();
  return has_output ? plan.output() : plan.scratch_like(plan.output());
}

// A Bcast's buffer may be read-only at the root.
Range writable_vector(Builder& plan) {
  return plan.is_root() ? plan.scratch_like(plan.output()) : plan.output();
}

// A bitwise OR over all ranks then fills in the other blocks.
void pad_with_zeros(Builder& plan, Range vector) {
  plan.copy(vector.block(plan.rank()), plan.input());
  plan.clear(vector.slice(0, plan.rank()));
  plan.clear(vector.slice(plan.rank() + 1, plan.size() - plan.rank() - 1));
}

void with_equal_counts(Builder& plan, Composer& stages) {
  stages.run(stages.collective(0), plan.input(), plan.output());
}

void reduce_shares_and_collect(Builder& plan, Composer& stages) {
  const Range share = stages.own_share(output_or_scratch(plan));
  stages.run(stages.collective(0), plan.input(), share);
  stages.run(stages.collective(1), share, plan.output());
}

}  // namespace

extern constexpr Recipe allgather_as_allgatherv =
    mockup({{allgatherv, all}}, {none, 2}, with_equal_counts);

extern constexpr Recipe allgather_as_allreduce =
    mockup({{allreduce, p_times}}, {p_times, 0}, [](Builder& plan, Composer& stages) {
      pad_with_zeros(plan, plan.output());
      stages.run(allreduce, plan.output(), plan.output());
    });

extern constexpr Recipe allgather_as_alltoall =
    mockup({{alltoall, all}}, {p_times, 0}, [](Builder& plan, Composer& stages) {
      const Range copies = plan.scratch(plan.size());
      for (Rank rank = 0; rank < plan.size(); ++rank) plan.copy(copies.block(rank), plan.input());
      stages.run(alltoall, copies, plan.output());
    });

extern constexpr Recipe allgather_as_gather_bcast =
    mockup({{gather, all}, {bcast, p_times}}, {none, 0}, [](Builder& plan, Composer& stages) {
      stages.run(gather, plan.input(), plan.output());
      stages.run(bcast, plan.output(), plan.output());
    });

extern constexpr Recipe allreduce_as_reduce_bcast =
    mockup({{reduce, all}, {bcast, all}}, {none, 0}, [](Builder& plan, Composer& stages) {
      stages.run(reduce, plan.input(), plan.output());
      stages.run(bcast, plan.output(), plan.output());
    });

extern constexpr Recipe allreduce_as_reducescatterblock_allgather =
    mockup({{reduce_scatter_block, one_pth}, {allgather, one_pth}}, {all_and_one_pth, 0},
           reduce_shares_and_collect);

extern constexpr Recipe allreduce_as_reducescatter_allgatherv = mockup(
    {{reduce_scatter, one_pth}, {allgatherv, one_pth}}, {none, 2}, reduce_shares_and_collect);

extern constexpr Recipe alltoall_as_alltoallv =
    mockup({{alltoallv, none}}, {none, 2}, with_equal_counts);

extern constexpr Recipe bcast_as_allgatherv =
    mockup({{allgatherv, one_pth}}, {none, 2}, [](Builder& plan, Composer& stages) {
      stages.run(allgatherv, stages.own_share(plan.output(), Shares::root_has_all),
                 writable_vector(plan), Shares::root_has_all);
    });

extern constexpr Recipe bcast_as_scatter_allgather =
    mockup({{scatter, one_pth}, {allgather, one_pth}}, {all_and_one_pth, 0},
           [](Builder& plan, Composer& stages) {
             const Range vector = writable_vector(plan);
             stages.run(scatter, plan.output(), stages.own_share(vector));
             stages.run(allgather, stages.own_share(vector), vector);
           });

extern constexpr Recipe gather_as_allgather =
    mockup({{allgather, all}}, {p_times, 0}, [](Builder& plan, Composer& stages) {
      stages.run(allgather, plan.input(), output_or_scratch(plan));
    });

extern constexpr Recipe gather_as_gatherv = mockup({{gatherv, none}}, {none, 2}, with_equal_counts);

extern constexpr Recipe gather_as_reduce =
    mockup({{reduce, p_times}}, {p_times, 0}, [](Builder& plan, Composer& stages) {
      const Range vector = output_or_scratch(plan);
      pad_with_zeros(plan, vector);
      stages.run(reduce, vector, vector);
    });

extern constexpr Recipe reduce_as_allreduce =
    mockup({{allreduce, all}}, {all, 0}, [](Builder& plan, Composer& stages) {
      stages.run(allreduce, plan.input(), output_or_scratch(plan));
    });

extern constexpr Recipe reduce_as_reducescatterblock_gather =
    mockup({{reduce_scatter_block, one_pth}, {gather, one_pth}}, {all_and_one_pth, 0},
           reduce_shares_and_collect);

extern constexpr Recipe reduce_as_reducescatter_gatherv =
    mockup({{reduce_scatter, one_pth}, {gatherv, none}}, {one_pth, 2}, reduce_shares_and_collect);

extern constexpr Recipe reduce_as_reducescatter =
    mockup({{reduce_scatter, one_pth}}, {none, 1}, [](Builder& plan, Composer& stages) {
      stages.run(reduce_scatter, plan.input(),
                 stages.own_share(plan.output(), Shares::root_has_all), Shares::root_has_all);
    });

extern constexpr Recipe reducescatterblock_as_reduce_scatter =
    mockup({{reduce, p_times}, {scatter, all}}, {p_times, 0}, [](Builder& plan, Composer& stages) {
      const Range vector = plan.scratch_like(plan.input());
      stages.run(reduce, plan.input(), vector);
      stages.run(scatter, vector, plan.output());
    });

extern constexpr Recipe reducescatterblock_as_reducescatter =
    mockup({{reduce_scatter, all}}, {none, 1}, with_equal_counts);

extern constexpr Recipe reducescatterblock_as_allreduce =
    mockup({{allreduce, p_times}}, {p_times, 0}, [](Builder& plan, Composer& stages) {
      const Range vector = plan.scratch_like(plan.input());
      stages.run(allreduce, plan.input(), vector);
      plan.copy(plan.output(), stages.own_share(vector));
    });

extern constexpr Recipe scan_as_exscan_reducelocal =
    mockup({{exscan, all}}, {none, 0}, [](Builder& plan, Composer& stages) {
      const Range before = plan.scratch_like(plan.input());
      stages.run(exscan, plan.input(), before);
      if (plan.rank() == 0)
        plan.copy(plan.output(), plan.input());
      else
        plan.reduce(plan.output(), before, plan.input());
    });

extern constexpr Recipe scatter_as_bcast =
    mockup({{bcast, p_times}}, {p_times, 0}, [](Builder& plan, Composer& stages) {
      const Range vector = plan.is_root() ? plan.input() : plan.scratch_like(plan.input());
      stages.run(bcast, vector, vector);
      plan.copy(plan.output(), stages.own_share(vector));
    });

extern constexpr Recipe scatter_as_scatterv =
    mockup({{scatterv, none}}, {none, 2}, with_equal_counts);

}  // namespace ucg
