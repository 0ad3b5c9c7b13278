#include "tools/tune/benchmark.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <list>

#include "tools/perf/calls.hpp"
#include "tools/perf/job.hpp"
#include "tools/perf/statistics.hpp"
#include "tools/tune/equivalent_schedules.hpp"
#include "tools/tune/host.hpp"

namespace ucg::tune {
namespace {

using perf::median;
using perf::Stopwatch;

constexpr double batch_microseconds = 1000;
constexpr unsigned batches_for_all = 3;
// After those, one that is slower than this many times the fastest drops out.
constexpr double hopeless = 1.5;
// Ranks that get less of the CPUs than this have had to share them with other work.
constexpr double least_share = 0.75;

struct Runner {
  std::size_t index;
  perf::Communicator own;  // the host's algorithm is fixed when a communicator is made
  std::uint64_t calls = 0;
  bool running = true;
  std::vector<double> log_times;
};

perf::Shape shape_of(const Benchmark& benchmark, MPI_Comm comm) {
  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(comm, &rank);
  PMPI_Comm_size(comm, &ranks);
  return {benchmark.collective,
          UCG_TYPE_DOUBLE,
          UCG_OP_SUM,
          benchmark.bytes / element_bytes,
          static_cast<unsigned>(rank),
          static_cast<unsigned>(ranks)};
}

class Track {
 public:
  Track(const Benchmark& benchmark, MPI_Comm comm)
      : benchmark_(benchmark),
        comm_(comm),
        workload_(shape_of(benchmark, comm)),
        calls_(workload_),
        timings_(benchmark.algorithms.size()) {
    if (!benchmark.of_host) ucg_.emplace(comm);
  }

  std::vector<Timing> run() {
    const std::vector<std::string>& all = benchmark_.algorithms;
    std::vector<std::string> plain = all;
    if (all.size() > 2) std::erase_if(plain, is_variant);
    const std::vector<std::size_t> firsts = first_equivalents(benchmark_, plain, comm_);
    for (std::size_t index = 0; index < firsts.size(); ++index)
      if (firsts[index] == index && has_time()) enter(index);
    if (plain.size() < all.size() && take_turns(batches_for_all) == batches_for_all)
      enter_variants(firsts);

    const Stopwatch wall;
    const std::clock_t cpu = std::clock();
    const unsigned turns = take_turns(benchmark_.batches);
    const double share =
        1e6 * static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC / wall.microseconds();
    const bool is_disturbed = mean(share) < least_share * benchmark_.cpu_share;
    if (benchmark_.of_host) host::force(benchmark_.collective, baseline);
    if (turns >= batches_for_all) conclude(turns, is_disturbed);
    for (std::size_t index = 0; index < firsts.size(); ++index)
      timings_[index] = timings_[firsts[index]];
    return timings_;
  }

 private:
  double slowest(double mine) const {
    PMPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_MAX, comm_);
    return mine;
  }

  double mean(double mine) const {
    PMPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, comm_);
    return mine / workload_.shape().ranks;
  }

  // Returns how many it had time for.
  unsigned take_turns(unsigned most) {
    for (Runner& runner : runners_)
      if (runner.running) runner.log_times.clear();
    unsigned turns = 0;
    for (; turns < most && has_time(); ++turns) {
      if (turns >= batches_for_all) drop_the_hopeless();
      for (Runner& runner : runners_)
        if (runner.running) runner.log_times.push_back(std::log(batch(runner)));
    }
    return turns;
  }

  void enter_variants(const std::vector<std::size_t>& firsts) {
    drop_the_hopeless();
    const std::vector<std::string>& all = benchmark_.algorithms;
    const auto time_of = [&](const Runner& runner) {
      return all[runner.index] == "host" ? INFINITY : median(runner.log_times);
    };
    const std::size_t leader = std::ranges::min_element(runners_, {}, time_of)->index;
    std::vector<std::string> names = {all[leader]};
    for (std::size_t plain = 1; plain < firsts.size(); ++plain)
      for (const std::string& name : all)
        if (firsts[plain] == leader && name.starts_with(all[plain] + ' ')) names.push_back(name);
    const std::vector<std::size_t> distinct = first_equivalents(benchmark_, names, comm_);
    for (std::size_t index = 1; index < names.size(); ++index)
      if (distinct[index] == index && has_time())
        enter(std::ranges::find(all, names[index]) - all.begin());
  }

  bool has_time() const { return slowest(clock_.microseconds()) < 1e6 * benchmark_.seconds; }

  void choose(const Runner& runner) {
    const std::string& algorithm = benchmark_.algorithms[runner.index];
    if (ucg_)
      ucg_group_set_algorithm(ucg_->group(), static_cast<ucg_collective_t>(benchmark_.collective),
                              algorithm.c_str());
    else
      host::force(benchmark_.collective, algorithm);
  }

  void call(const Runner& runner) {
    ucg_ ? calls_.on_ucg(*ucg_, comm_) : calls_.on_host(runner.own.get());
  }

  // Microseconds a call, on the slowest rank. They size the next batch.
  double batch(Runner& runner) {
    choose(runner);
    call(runner);  // compares the ranks' hints, and fills the caches
    PMPI_Barrier(comm_);
    double in_calls = 0;
    for (std::uint64_t turn = 0; turn < runner.calls; ++turn) {
      workload_.next_turn();
      const Stopwatch one;
      call(runner);
      in_calls += one.microseconds();
    }
    const double a_call = std::max(slowest(in_calls) / static_cast<double>(runner.calls), 1e-3);
    runner.calls = workload_.shape().calls_in_batch(batch_microseconds, a_call);
    return a_call;
  }

  // Warms the algorithm up, and checks it.
  void enter(std::size_t index) {
    const std::string& algorithm = benchmark_.algorithms[index];
    Runner& runner = runners_.emplace_back(index);
    if (benchmark_.of_host) {
      choose(runner);
      PMPI_Comm_dup(comm_, runner.own.put());
    }
    runner.calls = workload_.shape().round_of_roots();
    workload_.spoil_output();
    batch(runner);
    const bool wrong = slowest(workload_.result_is_right() ? 0 : 1) > 0;
    if (wrong && ucg_ && algorithm != "host")
      throw std::runtime_error(fmt::format("{} gave a wrong result in {}", algorithm,
                                           traits_of(benchmark_.collective).name));
    const bool fits =
        !ucg_ || algorithm == baseline ||
        algorithm.substr(0, algorithm.find(' ')) == ucg_group_last_algorithm(ucg_->group());
    if (wrong || !fits) {
      timings_[index].microseconds = wrong ? -1 : 0;
      runners_.pop_back();
      return;
    }
    batch(runner);
  }

  void drop_the_hopeless() {
    double fastest = INFINITY;
    for (const Runner& runner : runners_) fastest = std::min(fastest, median(runner.log_times));
    for (Runner& runner : runners_)
      runner.running &=
          runner.index == 0 || std::ranges::min(runner.log_times) < fastest + std::log(hopeless);
  }

  // The machine's pace drifts, so each time is seen against the others of its turn.
  void conclude(unsigned turns, bool is_disturbed) {
    std::vector<double> paces;
    for (unsigned turn = 0; turn < turns; ++turn) {
      std::vector<double> drifts;
      for (const Runner& runner : runners_)
        if (runner.running) drifts.push_back(runner.log_times[turn] - median(runner.log_times));
      // One or two would set the pace themselves, and so seem free of noise.
      paces.push_back(drifts.size() > 2 ? median(drifts) : 0);
    }
    for (Runner& runner : runners_) {
      std::vector<double>& times = runner.log_times;
      std::ranges::transform(times, paces, times.begin(), std::minus());
      // For normal errors, a median's standard error is 0.93 of the quartiles' distance over root
      // n.
      const double quartiles = perf::quantile(times, 0.75) - perf::quantile(times, 0.25);
      timings_[runner.index] = {
          std::exp(median(times)),
          is_disturbed ? noise_of_disturbed : 0.93 * quartiles / std::sqrt(times.size())};
    }
  }

  const Benchmark& benchmark_;
  const Stopwatch clock_;
  MPI_Comm comm_;
  perf::Workload workload_;
  perf::Calls calls_;
  std::optional<mpi::Direct> ucg_;
  std::list<Runner> runners_;
  std::vector<Timing> timings_;
};

}  // namespace

std::vector<Timing> run_benchmark(const Benchmark& benchmark, MPI_Comm comm) {
  const Stopwatch first_try;
  std::vector<Timing> timings = Track(benchmark, comm).run();
  if (timings.front().noise != noise_of_disturbed) return timings;
  // The other work may have been brief.
  Benchmark again = benchmark;
  again.seconds -= first_try.microseconds() / 1e6;
  PMPI_Allreduce(MPI_IN_PLACE, &again.seconds, 1, MPI_DOUBLE, MPI_MIN, comm);
  std::vector<Timing> second = Track(again, comm).run();
  return second.front().microseconds != 0 ? second : timings;
}

}  // namespace ucg::tune
