#include "tools/perf/samples.hpp"

#include <sstream>
#include <stdexcept>

#include "tools/perf/statistics.hpp"

namespace ucg::perf {

void Samples::add_run_of(const tools::Command& job) {
  std::istringstream output(tools::output_of(job));
  for (std::string line; getline(output, line);) {
    std::string name;
    double value = 0;
    if (std::istringstream(line) >> name >> value) samples_[name].push_back(value);
  }
}

double Samples::operator[](const std::string& name) const {
  const auto found = samples_.find(name);
  if (found == samples_.end()) throw std::runtime_error("the probe did not report " + name);
  return median(found->second);
}

std::pair<Samples, Samples> sample_both(unsigned runs, const tools::Command& on_ucg,
                                        const tools::Command& host_alone) {
  Samples ucg;
  Samples host;
  for (unsigned run = 0; run < runs; ++run) {
    ucg.add_run_of(on_ucg);
    host.add_run_of(host_alone);
    if (ucg["ucg_loaded"] == 0) throw std::runtime_error("ucg_run did not put the job on UCG");
    if (host["ucg_loaded"] != 0)
      throw std::runtime_error("UCG is loaded even without ucg_run, so the host cannot run alone");
  }
  return {std::move(ucg), std::move(host)};
}

}  // namespace ucg::perf
