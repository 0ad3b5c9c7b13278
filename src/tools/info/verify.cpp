#include "tools/info/verify.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "algorithms/verifier/verifier.hpp"

namespace ucg::info {

bool verify_algorithms(std::span<const Collective> collectives, Rank max_ranks) {
  constexpr std::string_view row = "{:<20}  {:<41}  {:>6}  {:>10}  {}\n";
  fmt::print(row, "collective", "algorithm", "trials", "most_ranks", "verdict");
  unsigned algorithms = 0;
  unsigned faults = 0;
  for (const Collective collective : collectives) {
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      const Verdict verdict = sweep(algorithm, max_ranks);
      fmt::print(row, traits_of(collective).name, algorithm.name, verdict.trials, verdict.ranks,
                 verdict.fault ? "FAULT at " + *verdict.fault : "ok");
      std::fflush(stdout);
      ++algorithms;
      faults += verdict.fault ? 1 : 0;
    }
  }
  fmt::print("\n{} algorithms, {} with a fault\n", algorithms, faults);
  return faults == 0;
}

}  // namespace ucg::info
