#include "tools/perf/overheads.hpp"

#include <array>

#include "tools/perf/samples.hpp"

namespace ucg::perf {
namespace {

struct Measure {
  const char* name;  // as the probe prints it
  const char* unit;
};

constexpr auto measures = std::to_array<Measure>({
    {"loading_before_main", "ms"},
    {"init_to_first_result", "ms"},
    {"dup_allreduce_free", "us"},
    {"idle_communicator", "KiB"},
    {"shared_memory", "KiB"},
    {"allreduce_one_size", "us"},
    {"allreduce_4096_sizes", "us"},
    {"growth_over_4096_sizes", "KiB"},
});

}  // namespace

void compare_overheads(const Options& options, std::string_view mpi, const tools::Command& on_ucg,
                       const tools::Command& host_alone) {
  const auto [ucg, host] = sample_both(options.batches, on_ucg, host_alone);
  Sheet sheet(options.format, {{"version", UCG_VERSION},
                               {"mpi", std::string(mpi)},
                               {"ranks", static_cast<std::uint64_t>(host["ranks"])}});
  for (const auto& [name, unit] : measures) {
    sheet.add({{"measure", name, 22},
               {"unit", unit},
               {"ucg", ucg[name], 10},
               {"host", host[name], 10},
               {"extra", ucg[name] - host[name], 10},
               {"ucg_over_host", host[name] > 0 ? Cell(ucg[name] / host[name]) : Cell()}});
  }
  sheet.finish();
}

}  // namespace ucg::perf
