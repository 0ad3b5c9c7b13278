// The job behind `ucg_perf --overheads`: a plain MPI program, run with and without ucg_run.
// Rank 0 prints "name value" lines.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "tools/perf/job.hpp"
#include "tools/perf/statistics.hpp"
#include "tools/worker.h"

namespace ucg::perf {
namespace {

constexpr int idle_communicators = 256;
constexpr int communicator_cycles = 500;
constexpr int distinct_sizes = 4096;

[[noreturn]] void fail(std::string_view why) {
  fmt::print(stderr, "ucg_perf: {}\n", why);
  abort_job();
}

// A field of this process's memory use. A shared page counts in equal parts for all who touched it.
double kibibytes(std::string_view field) {
  std::ifstream summary("/proc/self/smaps_rollup");
  for (std::string line; getline(summary, line);)
    if (line.starts_with(field)) return std::stod(line.substr(field.size()));
  fail(fmt::format("/proc/self/smaps_rollup has no {}", field));
}

double shared_kibibytes() { return kibibytes("Pss_Shmem:"); }
double resident_kibibytes() { return kibibytes("Pss_Anon:") + shared_kibibytes(); }

bool ucg_is_loaded() { return !loaded_library("libucg.so").empty(); }

class Probe {
 public:
  explicit Probe(const Job& job) : job_(job) {}

  void allreduce(MPI_Comm comm, std::span<double> input, std::span<double> output) {
    const double value = ++turn_;
    input.front() = input.back() = value;
    PMPI_Allreduce(input.data(), output.data(), static_cast<int>(input.size()), MPI_DOUBLE, MPI_SUM,
                   comm);
    if (output.front() != value * job_.size() || output.back() != value * job_.size())
      fail(fmt::format("wrong Allreduce result on rank {}", job_.rank()));
  }

  void allreduce(MPI_Comm comm) {
    double input = 0;
    double output = 0;
    allreduce(comm, {&input, 1}, {&output, 1});
  }

  void print_slowest(std::string_view name, double mine) const {
    print(name, over_ranks(MPI_MAX, mine));
  }

  // This comes first: later, memory that was freed would hide the growth.
  void idle_communicator() {
    std::vector<Communicator> communicators(idle_communicators);
    const double before = resident_kibibytes();
    for (Communicator& communicator : communicators) use_duplicate(communicator);
    PMPI_Barrier(MPI_COMM_WORLD);
    print_mean("idle_communicator", (resident_kibibytes() - before) / idle_communicators);
  }

  void communicator_cycle() {
    print_slowest("dup_allreduce_free", microseconds_each(communicator_cycles, [&](int /*i*/) {
                    Communicator communicator;
                    use_duplicate(communicator);
                  }));
  }

  void shared_memory() {
    std::vector<double> input(2U << 20U);
    std::vector<double> output(input.size());
    for (int i = 0; i < 4; ++i) allreduce(MPI_COMM_WORLD, input, output);
    PMPI_Barrier(MPI_COMM_WORLD);
    print_mean("shared_memory", shared_kibibytes());
  }

  // Each call has a new count and new addresses. For comparison, the mean count at one address.
  void changing_calls() {
    std::vector<int> counts(distinct_sizes);
    std::iota(counts.begin(), counts.end(), 1);
    std::ranges::shuffle(counts, std::minstd_rand());
    std::vector<double> input(2 * counts.size());
    std::vector<double> output(input.size());
    const auto call = [&](int offset, int count) {
      allreduce(MPI_COMM_WORLD, std::span(input).subspan(offset, count),
                std::span(output).subspan(offset, count));
    };

    print_slowest("allreduce_one_size", microseconds_each(distinct_sizes, [&](int /*i*/) {
                    call(0, distinct_sizes / 2);
                  }));
    const double before = resident_kibibytes();
    print_slowest("allreduce_4096_sizes",
                  microseconds_each(distinct_sizes, [&](int i) { call(i, counts[i]); }));
    print_mean("growth_over_4096_sizes", resident_kibibytes() - before);
  }

 private:
  void use_duplicate(Communicator& communicator) {
    PMPI_Comm_dup(MPI_COMM_WORLD, communicator.put());
    allreduce(communicator.get());
  }

  template <class Step>
  static double microseconds_each(int repeats, Step step) {
    PMPI_Barrier(MPI_COMM_WORLD);
    const Stopwatch watch;
    for (int i = 0; i < repeats; ++i) step(i);
    return watch.microseconds() / repeats;
  }

  void print_mean(std::string_view name, double mine) const {
    print(name, over_ranks(MPI_SUM, mine) / job_.size());
  }

  void print(std::string_view name, double value) const {
    if (job_.rank() == 0) fmt::print("{} {}\n", name, value);
  }

  const Job& job_;
  unsigned turn_ = 0;
};

void run() {
  // Loading libraries comes before main, and keeps the CPU busy throughout.
  const double loading_ms = 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  const Stopwatch since_init;
  const Job job;
  Probe probe(job);
  probe.allreduce(MPI_COMM_WORLD);
  probe.print_slowest("init_to_first_result", since_init.microseconds() / 1e3);
  probe.print_slowest("loading_before_main", loading_ms);
  probe.print_slowest("ucg_loaded", ucg_is_loaded() ? 1 : 0);
  probe.print_slowest("ranks", job.size());
  probe.idle_communicator();
  probe.communicator_cycle();
  probe.changing_calls();
  probe.shared_memory();
}

}  // namespace
}  // namespace ucg::perf

int ucg_worker_main(void* mpi_library, int /*argc*/, char** /*argv*/) try {
  ucg::mpi::bind_library(mpi_library);
  ucg::perf::run();
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::fprintf(stderr, "ucg_perf: %s\n", error.what());
  return EXIT_FAILURE;
}
