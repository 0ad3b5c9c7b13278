// Prints how long one of 100,000 ranks takes to choose and to build the plan for a short call.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "builtin/plan.hpp"
#include "select/select.hpp"
#include "topo/simulated_layout.hpp"

namespace ucg {
namespace {

constexpr std::size_t most_logarithmic_steps = 1000;

// CPU time, and the least of several, so that a busy machine matters little.
template <class Work>
double microseconds_of(const Work& work) {
  std::clock_t least = CLOCKS_PER_SEC;
  for (int attempt = 0; attempt < 9; ++attempt) {
    const std::clock_t start = std::clock();
    work();
    least = std::min(least, std::clock() - start);
  }
  return 1e6 * static_cast<double>(least) / CLOCKS_PER_SEC;
}

void time_plans(const char* layout_name) {
  Members members{0, Layout(parse_layout(layout_name))};
  const Layout& layout = members.layout;
  Network network(1, {});
  Link link(network, {}, Distance::other_machine);  // which never opens
  members.link = [&link](Rank) { return &link; };
  for (const Collective collective : all_collectives) {
    const Call call{collective, 8};
    const double choosing = microseconds_of([&] { choose({}, {}, layout, call); });
    for (const Candidate& candidate : candidates({}, layout, call)) {
      const ScheduleSpec spec{layout, members.rank, 0, false, candidate.parameters};
      const std::size_t steps = build_schedule(*candidate.algorithm, spec).steps.size();
      if (steps > most_logarithmic_steps) continue;
      const double building = microseconds_of(
          [&] { const Plan plan(members, *candidate.algorithm, spec, most_plain_steps); });
      fmt::print("{},{},{},{},{},{}\n", layout_name, traits_of(collective).name,
                 candidate.algorithm->name, steps, choosing, building);
    }
  }
}

}  // namespace
}  // namespace ucg

int main() {
  std::puts("layout,collective,algorithm,steps,choosing_us,building_us");
  for (const char* layout : {"1000x2x50", "100000x1x1"}) ucg::time_plans(layout);
}
