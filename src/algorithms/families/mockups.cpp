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

Range output_or_scratch(Builder& builder) {
  const bool has_output = !traits_of(builder.collective()).rooted || builder.is_root();
  return has_output ? builder.output() : builder.scratch_like(builder.output());
}

// A Bcast's buffer may be read-only at the root.
Range writable_vector(Builder& builder) {
  return builder.is_root() ? builder.scratch_like(builder.output()) : builder.output();
}

// A bitwise OR over all ranks then fills in the other blocks.
void pad_with_zeros(Builder& builder, Range vector) {
  builder.copy(vector.block(builder.rank()), builder.input());
  builder.clear(vector.slice(0, builder.rank()));
  builder.clear(vector.slice(builder.rank() + 1, builder.size() - builder.rank() - 1));
}

void with_equal_counts(Builder& builder, Composer& stages) {
  stages.run(stages.collective(0), builder.input(), builder.output());
}

void reduce_shares_and_collect(Builder& builder, Composer& stages) {
  const Range share = stages.own_share(output_or_scratch(builder));
  stages.run(stages.collective(0), builder.input(), share);
  stages.run(stages.collective(1), share, builder.output());
}

}  // namespace

extern constexpr Recipe allgather_as_allgatherv =
    mockup({{allgatherv, all}}, {none, 2}, with_equal_counts);

extern constexpr Recipe allgather_as_allreduce =
    mockup({{allreduce, p_times}}, {p_times, 0}, [](Builder& builder, Composer& stages) {
      pad_with_zeros(builder, builder.output());
      stages.run(allreduce, builder.output(), builder.output());
    });

extern constexpr Recipe allgather_as_alltoall =
    mockup({{alltoall, all}}, {p_times, 0}, [](Builder& builder, Composer& stages) {
      const Range copies = builder.scratch(builder.size());
      for (Rank rank = 0; rank < builder.size(); ++rank)
        builder.copy(copies.block(rank), builder.input());
      stages.run(alltoall, copies, builder.output());
    });

extern constexpr Recipe allgather_as_gather_bcast =
    mockup({{gather, all}, {bcast, p_times}}, {none, 0}, [](Builder& builder, Composer& stages) {
      stages.run(gather, builder.input(), builder.output());
      stages.run(bcast, builder.output(), builder.output());
    });

extern constexpr Recipe allreduce_as_reduce_bcast =
    mockup({{reduce, all}, {bcast, all}}, {none, 0}, [](Builder& builder, Composer& stages) {
      stages.run(reduce, builder.input(), builder.output());
      stages.run(bcast, builder.output(), builder.output());
    });

extern constexpr Recipe allreduce_as_reducescatterblock_allgather =
    mockup({{reduce_scatter_block, one_pth}, {allgather, one_pth}}, {all_and_one_pth, 0},
           reduce_shares_and_collect);

extern constexpr Recipe allreduce_as_reducescatter_allgatherv = mockup(
    {{reduce_scatter, one_pth}, {allgatherv, one_pth}}, {none, 2}, reduce_shares_and_collect);

extern constexpr Recipe alltoall_as_alltoallv =
    mockup({{alltoallv, none}}, {none, 2}, with_equal_counts);

extern constexpr Recipe bcast_as_allgatherv =
    mockup({{allgatherv, one_pth}}, {none, 2}, [](Builder& builder, Composer& stages) {
      stages.run(allgatherv, stages.own_share(builder.output(), Shares::root_has_all),
                 writable_vector(builder), Shares::root_has_all);
    });

extern constexpr Recipe bcast_as_scatter_allgather =
    mockup({{scatter, one_pth}, {allgather, one_pth}}, {all_and_one_pth, 0},
           [](Builder& builder, Composer& stages) {
             const Range vector = writable_vector(builder);
             stages.run(scatter, builder.output(), stages.own_share(vector));
             stages.run(allgather, stages.own_share(vector), vector);
           });

extern constexpr Recipe gather_as_allgather =
    mockup({{allgather, all}}, {p_times, 0}, [](Builder& builder, Composer& stages) {
      stages.run(allgather, builder.input(), output_or_scratch(builder));
    });

extern constexpr Recipe gather_as_gatherv = mockup({{gatherv, none}}, {none, 2}, with_equal_counts);

extern constexpr Recipe gather_as_reduce =
    mockup({{reduce, p_times}}, {p_times, 0}, [](Builder& builder, Composer& stages) {
      const Range vector = output_or_scratch(builder);
      pad_with_zeros(builder, vector);
      stages.run(reduce, vector, vector);
    });

extern constexpr Recipe reduce_as_allreduce =
    mockup({{allreduce, all}}, {all, 0}, [](Builder& builder, Composer& stages) {
      stages.run(allreduce, builder.input(), output_or_scratch(builder));
    });

extern constexpr Recipe reduce_as_reducescatterblock_gather =
    mockup({{reduce_scatter_block, one_pth}, {gather, one_pth}}, {all_and_one_pth, 0},
           reduce_shares_and_collect);

extern constexpr Recipe reduce_as_reducescatter_gatherv =
    mockup({{reduce_scatter, one_pth}, {gatherv, none}}, {one_pth, 2}, reduce_shares_and_collect);

extern constexpr Recipe reduce_as_reducescatter =
    mockup({{reduce_scatter, one_pth}}, {none, 1}, [](Builder& builder, Composer& stages) {
      stages.run(reduce_scatter, builder.input(),
                 stages.own_share(builder.output(), Shares::root_has_all), Shares::root_has_all);
    });

extern constexpr Recipe reducescatterblock_as_reduce_scatter = mockup(
    {{reduce, p_times}, {scatter, all}}, {p_times, 0}, [](Builder& builder, Composer& stages) {
      const Range vector = builder.scratch_like(builder.input());
      stages.run(reduce, builder.input(), vector);
      stages.run(scatter, vector, builder.output());
    });

extern constexpr Recipe reducescatterblock_as_reducescatter =
    mockup({{reduce_scatter, all}}, {none, 1}, with_equal_counts);

extern constexpr Recipe reducescatterblock_as_allreduce =
    mockup({{allreduce, p_times}}, {p_times, 0}, [](Builder& builder, Composer& stages) {
      const Range vector = builder.scratch_like(builder.input());
      stages.run(allreduce, builder.input(), vector);
      builder.copy(builder.output(), stages.own_share(vector));
    });

extern constexpr Recipe scan_as_exscan_reducelocal =
    mockup({{exscan, all}}, {none, 0}, [](Builder& builder, Composer& stages) {
      const Range before = builder.scratch_like(builder.input());
      stages.run(exscan, builder.input(), before);
      if (builder.rank() == 0)
        builder.copy(builder.output(), builder.input());
      else
        builder.reduce(builder.output(), before, builder.input());
    });

extern constexpr Recipe scatter_as_bcast =
    mockup({{bcast, p_times}}, {p_times, 0}, [](Builder& builder, Composer& stages) {
      const Range vector =
          builder.is_root() ? builder.input() : builder.scratch_like(builder.input());
      stages.run(bcast, vector, vector);
      builder.copy(builder.output(), stages.own_share(vector));
    });

extern constexpr Recipe scatter_as_scatterv =
    mockup({{scatterv, none}}, {none, 2}, with_equal_counts);

}  // namespace ucg
