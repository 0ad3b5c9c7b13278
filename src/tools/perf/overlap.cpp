#include "tools/perf/overlap.hpp"

#include <algorithm>

#include "tools/perf/samples.hpp"

namespace ucg::perf {

void compare_overlap(const Options& options, std::string_view mpi, const tools::Command& on_ucg,
                     const tools::Command& host_alone) {
  const auto [ucg, host] = sample_both(options.batches, on_ucg, host_alone);
  Sheet sheet(options.format, {{"version", UCG_VERSION},
                               {"mpi", std::string(mpi)},
                               {"ranks", static_cast<std::uint64_t>(host["ranks"])}});
  for (const Point& point : points_of(options)) {
    const std::string alone = point.name("alone");
    const std::string exposed = point.name("exposed");
    const auto hidden = [&](const Samples& of) {
      return 100 * std::clamp(1 - (of[exposed] / of[alone]), 0.0, 1.0);
    };
    sheet.add({{"collective", std::string(traits_of(point.collective).name), 20},
               {"bytes", point.bytes, 9},
               {"ucg_us", ucg[alone], 10},
               {"ucg_exposed_us", ucg[exposed]},
               {"ucg_hidden", hidden(ucg), 0, 0},
               {"host_us", host[alone], 10},
               {"host_exposed_us", host[exposed]},
               {"host_hidden", hidden(host), 0, 0}});
  }
  sheet.finish();
}

}  // namespace ucg::perf
