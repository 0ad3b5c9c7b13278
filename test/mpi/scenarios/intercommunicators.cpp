// Every collective on random intercommunicators.

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "harness/communicator.hpp"
#include "harness/forms.hpp"
#include "harness/random_type.hpp"
#include "harness/trial.hpp"

namespace {

using enum Collective;

// The world's ranks on each side, in their order there.
struct Sides {
  std::vector<int> local, remote;
};

// One call, as this rank makes it.
class InterTrial {
 public:
  InterTrial(MPI_Comm comm, const Sides& sides, Collective collective, Random shared)
      : comm_(comm),
        sides_(sides),
        traits_(traits_of(collective)),
        form_(shared.pick(served_forms(true))),
        seed_(shared.next()),
        root_(shared.between(0, size_of() - 1)),
        bytes_(shared.pick({0, 8, 8, 300, 6000, 100'000})),
        depth_(shared.pick({0, 0, 1, 2})) {}

  void run() const { traits_.reduces ? check_reduction() : check_blocks(); }

 private:
  int root_argument() const {
    const auto found = std::ranges::find(sides_.remote, root_);
    if (found != sides_.remote.end()) return static_cast<int>(found - sides_.remote.begin());
    return root_ == me_ ? MPI_ROOT : MPI_PROC_NULL;
  }

  // Those for or from whom a buffer has a block.
  std::vector<int> peers(Traits::Blocks blocks) const {
    if (blocks == Traits::none) return {};
    if (blocks == Traits::each_rank) return sides_.remote;
    if (blocks == Traits::each_rank_at_root)
      return root_ == me_ ? sides_.remote : std::vector<int>();
    return !traits_.rooted || root_argument() >= 0 ? std::vector{root_} : std::vector<int>();
  }

  void check_blocks() const {
    Random own(seed_, me_);
    const RandomType sent(Random(seed_), own, depth_);
    const RandomType received(Random(seed_), own, depth_);
    const int count = (bytes_ + sent.size() - 1) / sent.size();
    const bool sends_one = traits_.send == Traits::one || traits_.collective == bcast;
    const auto data_of = [&](int from, int to) { return Random(seed_, from, sends_one ? 0 : to); };
    const auto count_of = [&](int from, int to) {
      return traits_.counts_vary ? data_of(from, to).pick({0, 1, count, 2 * count}) : count;
    };

    const std::vector<int> destinations =
        traits_.collective == bcast ? std::vector{me_} : peers(traits_.send);
    const std::vector<int> sources = peers(traits_.receive);
    std::vector<int> counts;
    counts.reserve(size_of());
    for (const int to : destinations) counts.push_back(count_of(me_, to));
    TypedBuffer send(sent, counts, traits_.counts_vary);
    for (int block = 0; block < std::ssize(counts); ++block)
      send.fill(block, counts[block], data_of(me_, destinations[block]));
    counts.clear();
    for (const int from : sources) counts.push_back(count_of(from, me_));
    TypedBuffer receive(received, counts, traits_.counts_vary);
    for (int block = 0; block < std::ssize(counts); ++block)
      receive.expect(block, counts[block], data_of(sources[block], me_));
    post(send, traits_.collective == bcast && root_ == me_ ? send : receive, count);
    EXPECT(send.is_right() && receive.is_right());
  }

  void post(TypedBuffer& s, TypedBuffer& r, int n) const {
    const auto call = [this](auto... arguments) { run_in_form(form_, comm_, arguments...); };
    MPI_Datatype in = s.types.front();
    MPI_Datatype out = r.types.front();
    void* from = s.address();
    void* to = r.address();
    const int root = root_argument();
    switch (traits_.collective) {
      case bcast: call(PLAIN_FORMS(Bcast, Ibcast), to, n, out, root); break;
      case allgather: call(PLAIN_FORMS(Allgather, Iallgather), from, n, in, to, n, out); break;
      case allgatherv:
        call(PLAIN_FORMS(Allgatherv, Iallgatherv), from, s.counts[0], in, to, r.counts.data(),
             r.displacements.data(), out);
        break;
      case alltoall: call(PLAIN_FORMS(Alltoall, Ialltoall), from, n, in, to, n, out); break;
      case alltoallv:
        call(PLAIN_FORMS(Alltoallv, Ialltoallv), from, s.counts.data(), s.displacements.data(), in,
             to, r.counts.data(), r.displacements.data(), out);
        break;
      case alltoallw:
        call(PLAIN_FORMS(Alltoallw, Ialltoallw), from, s.counts.data(), s.byte_displacements.data(),
             s.types.data(), to, r.counts.data(), r.byte_displacements.data(), r.types.data());
        break;
      case gather: call(PLAIN_FORMS(Gather, Igather), from, n, in, to, n, out, root); break;
      case gatherv:
        call(PLAIN_FORMS(Gatherv, Igatherv), from, s.counts[0], in, to, r.counts.data(),
             r.displacements.data(), out, root);
        break;
      case scatter: call(PLAIN_FORMS(Scatter, Iscatter), from, n, in, to, n, out, root); break;
      case scatterv:
        call(PLAIN_FORMS(Scatterv, Iscatterv), from, s.counts.data(), s.displacements.data(), in,
             to, r.counts[0], out, root);
        break;
      default: call(PLAIN_FORMS(Barrier, Ibarrier)); break;
    }
  }

  // Rank r gives i * (r + 1) as element i. Both sides can share the elements out equally.
  void check_reduction() const {
    const int locals = static_cast<int>(sides_.local.size());
    const int share = (bytes_ + 63) / 64 * static_cast<int>(sides_.remote.size());
    const int count = share * locals;
    std::vector<int> input(count + 1);
    for (int i = 0; i < count; ++i) input[i] = i * (me_ + 1);
    std::vector<int> shares(locals, share);
    if (traits_.counts_vary && locals > 1) shares.back() += std::exchange(shares.front(), 0);
    std::vector<int> output(count + 1, -1);

    const auto call = [&](auto forms, auto counts, auto... root) {
      run_in_form(form_, comm_, forms, input.data(), output.data(), counts, MPI_INT, MPI_SUM,
                  root...);
    };
    if (traits_.collective == allreduce) call(PLAIN_FORMS(Allreduce, Iallreduce), count);
    if (traits_.rooted) call(PLAIN_FORMS(Reduce, Ireduce), count, root_argument());
    if (traits_.counts_vary) call(PLAIN_FORMS(Reduce_scatter, Ireduce_scatter), shares.data());
    if (traits_.collective == reduce_scatter_block)
      call(PLAIN_FORMS(Reduce_scatter_block, Ireduce_scatter_block), share);

    const bool scatters = traits_.send == Traits::each_rank;
    const int first = scatters ? std::reduce(shares.begin(), shares.begin() + rank_in(comm_)) : 0;
    int results = scatters ? shares[rank_in(comm_)] : count;
    if (traits_.rooted && root_ != me_) results = 0;
    const int weight = std::reduce(sides_.remote.begin(), sides_.remote.end(),
                                   static_cast<int>(sides_.remote.size()));
    for (int i = 0; i <= count; ++i) EXPECT(output[i] == (i < results ? (first + i) * weight : -1));
  }

  MPI_Comm comm_;
  const Sides& sides_;
  const Traits& traits_;
  Form form_;
  std::uint64_t seed_;
  int me_ = rank_in();
  int root_, bytes_, depth_;
};

Sides draw_sides(Random& shared) {
  std::vector<int> order(size_of());
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < size_of(); ++i) std::swap(order[i], order[shared.between(0, i)]);
  const auto border = order.begin() + shared.between(1, size_of() - 1);
  Sides sides{{order.begin(), border}, {border, order.end()}};
  if (std::ranges::count(sides.local, rank_in()) == 0) std::swap(sides.local, sides.remote);
  return sides;
}

Communicator join(const Sides& sides, bool is_copy) {
  const auto place = std::ranges::find(sides.local, rank_in()) - sides.local.begin();
  const Communicator side = Communicator::split(sides.local.front(), static_cast<int>(place));
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, sides.remote.front(), 1, &handle);
  Communicator inter(handle);
  if (is_copy) return Communicator::duplicate(inter);
  return inter;
}

}  // namespace

// Meanwhile a call may be under way on the world.
SCENARIO(random_intercommunicators) {
  for (int number = 0; number < number_option("cases"); ++number) {
    Random shared(number);
    const Sides sides = draw_sides(shared);
    const Communicator inter = join(sides, shared.one_in(3));
    Trial meanwhile(MPI_COMM_WORLD,
                    {.collective = scan, .form = shared.pick(served_forms()), .count = 20000});
    meanwhile.start();
    for (int call = 0; call < 30; ++call) {
      const Traits& traits = shared.pick(all_collectives().first(static_cast<int>(scan)));
      note(fmt::format("case {}, call {}: {}", number, call, traits.name));
      InterTrial(inter, sides, traits.collective, Random(number, call)).run();
    }
    meanwhile.finish();
  }
}
