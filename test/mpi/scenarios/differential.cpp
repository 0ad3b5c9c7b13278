// Random calls against the reference. A case depends only on the seed and its number.

#include <algorithm>
#include <deque>
#include <map>

#include "harness/communicator.hpp"
#include "harness/scenario.hpp"
#include "harness/trial.hpp"

namespace {

// All ranks draw alike from `shared`. What MPI lets them decide alone comes from `own`.
struct Dice {
  Random shared, own;
};

// Splits the world into parts, perhaps just one, and perhaps shuffles their ranks.
Communicator draw_communicator(Random& random) {
  const int parts = random.pick({1, 1, 1, 2, 2, 3});
  Random own(random.next(), rank_in());
  const int colour = random.pick({own.between(1, parts), rank_in() * parts / size_of()});
  return Communicator::split(colour, random.pick({0, 0, -rank_in(), own.between(0, 999)}));
}

// The engine changes protocol near 48 bytes, 368 bytes, 8 KiB and 32 KiB, and cuts what is larger.
int draw_bytes(Random& random, int blocks) {
  if (random.one_in(150)) return random.between(1 << 20, 6 << 20) / blocks;
  if (random.one_in(25)) return random.between(1 << 15, 1 << 19) / blocks;
  const int near = random.pick({0, 8, 8, 48, 48, 368, 368, 4096, 8192, 16384, 32768});
  const int bytes = near + random.between(-near / 3, near / 3) / random.pick({1, 1, 50});
  return bytes / random.pick({1, blocks}) * random.pick({1, 1, near < 1000 ? blocks : 1});
}

Storage draw_storage(Random& own, int elements, bool may_be_predefined, bool may_be_derived) {
  using enum Shape::Kind;
  using enum Arrangement;
  Storage storage{.arrangement = own.pick({packed, packed, gapped, descending, negative}),
                  .skew = own.between(0, 3)};
  if (!may_be_derived || (may_be_predefined && own.one_in(2))) return storage;
  storage.shape = {own.pick({contiguous, strided, reversed, padded, shifted}), elements};
  if (storage.shape.kind == shifted) storage.shape.shift = own.pick({-64, 32, 4096});
  return storage;
}

void draw_operation(Random& random, Call& call) {
  const Element& element = random.pick(all_elements());
  call.element = element.handle;
  call.op = random.pick(element.ops);
  if (!traits_of(call.collective).reduces) return;
  call.user_op = random.one_in(3);
  if (call.user_op && random.one_in(2)) {
    call.element = MPI_UINT32_T;
    call.op = Op::matrix_product;
  }
}

void draw_data(Dice& dice, Call& call, int ranks) {
  const Traits& traits = traits_of(call.collective);
  const bool has_blocks = traits.send == Traits::each_rank || traits.receive == Traits::each_rank ||
                          (traits.rooted && !traits.reduces && traits.send != Traits::none);
  // Every count is a multiple of this, so that types of so many elements fit.
  const int grain = traits.reduces && !call.user_op ? 1 : dice.shared.pick({1, 1, 2, 3, 6, 12});
  const int grain_bytes = grain * element_of(call.element).extent;
  const int grains =
      (draw_bytes(dice.shared, has_blocks ? ranks : 1) + grain_bytes - 1) / grain_bytes;
  call.count = grains * grain;
  if (!dice.shared.one_in(5))
    call.counts = [grain, grains, seed = call.seed](int from, int to) {
      Random random(seed, from, to);
      return grain * random.pick({0, 1, grains, grains, random.between(0, 2 * grains)});
    };

  if (traits.reduces) {
    call.receive = draw_storage(dice.own, grain, grain == 1, call.user_op);
    return;
  }
  const int whole = traits.counts_vary || call.count > 100000 ? grain : std::max(call.count, 1);
  for (Storage* storage : {&call.send, &call.receive})
    *storage = draw_storage(dice.own, dice.own.pick({1, grain, grain, whole}), true, true);
}

Call draw_call(Dice& dice, int ranks, bool overlapped) {
  Random& random = dice.shared;
  Call call{.collective = random.pick(all_collectives()).collective,
            .form = overlapped ? random.pick({Form::nonblocking, Form::persistent})
                               : random.pick({Form::blocking, random.pick(served_forms())}),
            .root = random.between(0, ranks - 1),
            .in_place = random.one_in(3),
            .seed = random.next(),
            .large_count = dice.own.one_in(3)};
  if (has_option("blocking_only")) call.form = Form::blocking;
  draw_operation(random, call);
  draw_data(dice, call, ranks);
  return call;
}

bool has_data(const Buffer& buffer) {
  return std::ranges::any_of(buffer.arguments<PlainArguments>().counts, std::identity{});
}

using Tally = std::map<std::string_view, int>;

// One call or several at once, which each rank finishes in an order of its own.
void run_case(int number, Dice& dice, MPI_Comm comm, Tally& tally) {
  const int calls = dice.shared.one_in(8) ? dice.shared.between(2, 5) : 1;
  std::string story = fmt::format("case {} on {} ranks", number, size_of(comm));
  const int rounds = dice.shared.pick({1, 1, 1, 2});
  std::vector<Call> drawn;
  for (int i = 0; i < calls; ++i) {
    const Call& call = drawn.emplace_back(draw_call(dice, size_of(comm), calls > 1));
    const std::string algorithm = dice.shared.pick(algorithms_of(call.collective));
    story += fmt::format("; {} by {}", traits_of(call.collective).name, algorithm);
    note(story);
    MPI_Comm_set_info(comm, Hint(call.collective, algorithm));
  }

  std::deque<Trial> trials;
  for (const Call& call : drawn) {
    const Trial& trial = trials.emplace_back(comm, call);
    // Open MPI itself answers some calls that have no data or no peers.
    if (size_of(comm) > 1 && (call.collective == Collective::barrier || has_data(trial.receive()) ||
                              has_data(trial.send())))
      tally[traits_of(call.collective).name] += rounds;
  }
  for (int round = 0; round < rounds; ++round) {
    for (Trial& trial : trials) trial.start();
    const int first = dice.own.between(0, calls - 1);
    for (int i = 0; i < calls; ++i) trials[(first + i) % calls].finish();
  }
}

}  // namespace

// Prints how many calls of each collective rank 0 made that must have reached UCG.
SCENARIO(differential) {
  const int seed = number_option("seed");
  Random random(seed);
  std::vector<Communicator> lasting;
  lasting.push_back(Communicator::duplicate());
  for (int i = 0; i < 8; ++i) lasting.push_back(draw_communicator(random));

  Tally tally;
  const int first = number_option("first_case");
  for (int number = first; number < first + number_option("cases"); ++number) {
    note(fmt::format("case {}", number));
    Dice dice{Random(seed, number), Random(seed, number, rank_in())};
    if (dice.shared.one_in(20)) {
      run_case(number, dice, draw_communicator(dice.shared), tally);
    } else if (dice.shared.one_in(4)) {
      run_case(number, dice, MPI_COMM_WORLD, tally);
    } else {
      run_case(number, dice, dice.shared.pick(lasting), tally);
    }
  }
  if (rank_in() == 0)
    for (const auto& [collective, calls] : tally) fmt::print("{} {}\n", collective, calls);
}
