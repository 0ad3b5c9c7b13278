#include "tools/info/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <future>
#include <thread>
#include <vector>

#include "algorithms/verifier/verifier.hpp"
#include "topo/locality.hpp"

namespace ucg::info {
namespace {

// Each may take a third of a GiB.
constexpr std::uint32_t most_threads = 8;

struct Job {
  const Algorithm& algorithm;
  std::packaged_task<Verdict()> spec;
  std::future<Verdict> verdict = spec.get_future();
};

}  // namespace

bool verify_algorithms(std::span<const Collective> collectives, Rank max_ranks) {
  std::vector<Job> jobs;
  for (const Collective collective : collectives)
    for (const Algorithm& algorithm : algorithms_of(collective))
      jobs.push_back(
          {algorithm, std::packaged_task<Verdict()>([&] { return sweep(algorithm, max_ranks); })});

  std::atomic<std::size_t> taken = 0;
  std::vector<std::jthread> threads(std::clamp(detect_locality().bound_cpus, 1U, most_threads));
  for (std::jthread& thread : threads)
    thread = std::jthread([&](const std::stop_token& stop) {
      for (std::size_t next = 0; !stop.stop_requested() && (next = taken++) < jobs.size();)
        jobs[next].spec();
    });

  constexpr std::string_view row = "{:<20}  {:<41}  {:>6}  {:>10}  {}\n";
  fmt::print(row, "collective", "algorithm", "trials", "most_ranks", "verdict");
  unsigned faults = 0;
  for (Job& job : jobs) {
    const Verdict verdict = job.verdict.get();
    fmt::print(row, traits_of(job.algorithm.collective).name, job.algorithm.name, verdict.trials,
               verdict.ranks, verdict.fault ? "FAULT at " + *verdict.fault : "ok");
    std::fflush(stdout);
    faults += verdict.fault ? 1 : 0;
  }
  fmt::print("\n{} algorithms, {} with a fault\n", jobs.size(), faults);
  return faults == 0;
}

}  // namespace ucg::info
