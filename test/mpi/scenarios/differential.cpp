// Random calls against the reference. A case depends only on the seed and its number.
//
// For shrinking a failure, each of these options takes something out of every case and leaves the
// rest as drawn: blocking_only, one_call, plain_types, right_counts, default_floating_point and
// most_bytes=N.

#include <algorithm>
#include <cfenv>
#include <deque>
#include <map>

#include "harness/communicator.hpp"
#include "harness/errors_return.h"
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

// The engine changes protocol near 32 bytes, 352 bytes, 8 KiB and 32 KiB, and cuts what is larger.
int draw_bytes(Random& random, int blocks) {
  if (random.one_in(150)) return random.between(1 << 20, 6 << 20) / blocks;
  if (random.one_in(25)) return random.between(1 << 15, 1 << 19) / blocks;
  const int near = random.pick({0, 8, 8, 32, 32, 352, 352, 4096, 8192, 16384, 32768});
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
  call.user_op = random.one_in(3) && (call.form == Form::blocking || !has_option("no_hook"));
  if (call.user_op && random.one_in(2)) {
    call.element = MPI_UINT32_T;
    call.op = Op::matrix_product;
  }
}

// Some ranks have room to spare where MPI allows it. With `is_wrong`, one rank's counts are wrong.
void draw_mistake(Dice& dice, Call& call, MPI_Comm comm, int grain, bool is_wrong) {
  const Traits& traits = traits_of(call.collective);
  const int odd_rank = dice.shared.between(0, size_of(comm) - 1);
  const int excess = grain * dice.shared.pick({1, 1, 2, call.count / grain, 3000});
  const bool has_room = dice.own.one_in(3) && !has_option("checked");  // CHECK names it
  if (has_option("right_counts") || call.collective == Collective::barrier) return;
  const bool is_odd = rank_in(comm) == odd_rank;
  if (traits.has_private_counts() && !call.in_place && has_room) call.slack = excess;
  if (!is_wrong || call.count == 0 || size_of(comm) == 1) return;

  call.may_fail = true;
  call.counts = nullptr;
  if (!traits.has_private_counts()) {
    call.count += is_odd ? excess : 0;
    return;
  }
  call.in_place = false;
  call.count += excess;
  if (call.collective == Collective::gatherv ? rank_in(comm) == call.root : is_odd)
    call.slack = -excess;
}

void draw_data(Dice& dice, Call& call, MPI_Comm comm, bool is_wrong) {
  const int ranks = size_of(comm);
  const Traits& traits = traits_of(call.collective);
  const bool has_blocks = traits.send == Traits::each_rank || traits.receive == Traits::each_rank ||
                          (traits.rooted && !traits.reduces && traits.send != Traits::none);
  // Every count is a multiple of this, so that types of so many elements fit.
  const int grain = traits.reduces && !call.user_op ? 1 : dice.shared.pick({1, 1, 2, 3, 6, 12});
  const int grain_bytes = grain * element_of(call.element).extent;
  int bytes = draw_bytes(dice.shared, has_blocks ? ranks : 1);
  if (has_option("most_bytes")) bytes = std::min(bytes, number_option("most_bytes"));
  const int grains = (bytes + grain_bytes - 1) / grain_bytes;
  call.count = grains * grain;
  if (!dice.shared.one_in(5))
    call.counts = [grain, grains, seed = call.seed](int from, int to) {
      Random random(seed, from, to);
      return grain * random.pick({0, 1, grains, grains, random.between(0, 2 * grains)});
    };
  draw_mistake(dice, call, comm, grain, is_wrong);

  if (traits.reduces) {
    call.receive = draw_storage(dice.own, grain, grain == 1, call.user_op);
    return;
  }
  const int whole = traits.counts_vary || call.count > 100000 ? grain : std::max(call.count, 1);
  for (Storage* storage : {&call.send, &call.receive})
    *storage = draw_storage(dice.own, dice.own.pick({1, grain, grain, whole}), true, true);
}

Call draw_call(Dice& dice, MPI_Comm comm, bool overlapped, bool is_wrong) {
  Random& random = dice.shared;
  Call call{.collective = random.pick(all_collectives()).collective,
            .form = overlapped ? random.pick({Form::nonblocking, Form::persistent})
                               : random.pick({Form::blocking, random.pick(served_forms())}),
            .root = random.between(0, size_of(comm) - 1),
            .in_place = random.one_in(3),
            .seed = random.next(),
            .large_count = dice.own.one_in(3)};
  if (has_option("blocking_only")) call.form = Form::blocking;
  draw_operation(random, call);
  draw_data(dice, call, comm, is_wrong);
  if (has_option("plain_types")) call.send = call.receive = {};
  return call;
}

bool has_data(const Buffer& buffer) {
  return std::ranges::any_of(buffer.arguments<PlainArguments>().counts, std::identity{});
}

// A rounding mode and traps of this rank's own, which every call must leave as they are.
class FloatingPointMode {
 public:
  explicit FloatingPointMode(Random& own)
      : rounding_(own.pick({FE_TONEAREST, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO})),
        traps_(own.pick({0, FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW})) {
    if (has_option("default_floating_point")) return;
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(rounding_);
    if (feenableexcept(traps_) < 0) traps_ = 0;  // Most Arm CPUs cannot trap.
  }
  FloatingPointMode(const FloatingPointMode&) = delete;
  ~FloatingPointMode() {
    EXPECT(has_option("default_floating_point") ||
           (std::fegetround() == rounding_ && fegetexcept() == traps_));
    std::fesetenv(FE_DFL_ENV);
  }

 private:
  int rounding_, traps_;
};

using Tally = std::map<std::string_view, int>;

// With the preloaded library, the wait for a failed request also calls the host's default handler.
void set_error_handlers(MPI_Comm comm, MPI_Errhandler handler) {
  for (MPI_Comm each : {comm, MPI_COMM_WORLD, MPI_COMM_SELF})
    MPI_Comm_set_errhandler(each, handler);
}

void expect_failure_somewhere(const Trial& trial, MPI_Comm comm) {
  int failures = trial.has_failed() ? 1 : 0;
  EXPECT(MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, comm) == MPI_SUCCESS);
  EXPECT(failures > 0);
}

// One call or several at once, which each rank finishes in an order of its own.
void run_case(int number, Dice& dice, MPI_Comm comm, Tally& tally) {
  const int drawn_calls = dice.shared.one_in(8) ? dice.shared.between(2, 5) : 1;
  const int calls = has_option("one_call") ? 1 : drawn_calls;
  const bool is_wrong = dice.shared.one_in(12);
  std::string story = fmt::format("case {} on {} ranks", number, size_of(comm));
  // Open MPI frees a persistent request that has failed.
  const int rounds = dice.shared.pick({1, 1, 1, is_wrong ? 1 : 2});
  const FloatingPointMode mode(dice.own);
  std::vector<Call> drawn;
  for (int i = 0; i < calls; ++i) {
    const Call& call =
        drawn.emplace_back(draw_call(dice, comm, drawn_calls > 1, is_wrong && i == 0));
    const std::string algorithm = dice.shared.pick(algorithms_of(call.collective));
    story += fmt::format("; {} by {}{}", traits_of(call.collective).name, algorithm,
                         call.may_fail ? " with a wrong count" : "");
    note(story);
    MPI_Comm_set_info(comm, Hint(call.collective, algorithm));
  }

  set_error_handlers(comm, errors_return());
  std::deque<Trial> trials;
  for (const Call& call : drawn) {
    const Trial& trial = trials.emplace_back(comm, call);
    // Open MPI itself answers some calls that have no data or no peers.
    if (size_of(comm) > 1 && !call.may_fail &&
        (call.collective == Collective::barrier || has_data(trial.receive()) ||
         has_data(trial.send())))
      tally[traits_of(call.collective).name] += rounds;
  }
  for (int round = 0; round < rounds; ++round) {
    for (Trial& trial : trials) trial.start();
    const int first = dice.own.between(0, calls - 1);
    for (int i = 0; i < calls; ++i) trials[(first + i) % calls].finish();
  }
  if (drawn.front().may_fail) expect_failure_somewhere(trials.front(), comm);
  set_error_handlers(comm, MPI_ERRORS_ARE_FATAL);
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
