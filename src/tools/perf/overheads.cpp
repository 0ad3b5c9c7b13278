#include "tools/perf/overheads.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <sstream>
#include <stdexcept>

#include "tools/perf/statistics.hpp"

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

class Samples {
 public:
  void add_run_of(const tools::Command& job) {
    std::istringstream output(tools::output_of(job));
    for (std::string line; getline(output, line);) {
      std::string name;
      double value = 0;
      if (std::istringstream(line) >> name >> value) samples_[name].push_back(value);
    }
  }

  double operator[](const std::string& name) const {
    const auto found = samples_.find(name);
    if (found == samples_.end()) throw std::runtime_error("the probe did not report " + name);
    return median(found->second);
  }

 private:
  std::map<std::string, std::vector<double>> samples_;
};

}  // namespace

void compare_overheads(const Options& options, std::string_view mpi, const tools::Command& on_ucg,
                       const tools::Command& host_alone) {
  Samples ucg;
  Samples host;
  for (unsigned batch = 0; batch < options.batches; ++batch) {
    ucg.add_run_of(on_ucg);
    host.add_run_of(host_alone);
    if (ucg["ucg_loaded"] == 0) throw std::runtime_error("ucg_run did not put the job on UCG");
    if (host["ucg_loaded"] != 0)
      throw std::runtime_error("UCG is loaded even without ucg_run, so the host cannot run alone");
  }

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
