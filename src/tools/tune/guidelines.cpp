#include "tools/tune/guidelines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/composition.hpp"
#include "tools/tune/findings.hpp"
#include "util/text.hpp"

namespace ucg::tune {
namespace {

// A mock-up often runs the very same schedule, and chance must not make a violation of that.
constexpr double least_speedup = 1.1;

std::vector<std::string> mockups_of(Collective collective) {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : algorithms_of(collective))
    if (composition_of(algorithm) != nullptr) names.emplace_back(algorithm.name);
  return names;
}

}  // namespace

std::vector<std::string> guideline_contenders(Collective collective) {
  std::vector<std::string> names = mockups_of(collective);
  names.insert(names.begin(), {baseline, "host"});
  return names;
}

std::vector<Violation> violations_in(const Table& table) {
  std::vector<Violation> violations;
  for (const auto& [point, timings] : table) {
    const Timings::value_type* fastest = nullptr;
    for (const auto& entry : timings)
      if (entry.first != baseline && entry.first != "host" &&
          (fastest == nullptr || entry.second.microseconds < fastest->second.microseconds))
        fastest = &entry;
    for (const std::string loser : {baseline, "host"}) {
      if (fastest == nullptr || !timings.contains(loser)) continue;
      const double speedup = timings.at(loser).microseconds / fastest->second.microseconds;
      if (speedup >= least_speedup && beats(fastest->second, timings.at(loser)))
        violations.push_back({point.bytes, loser, fastest->first, speedup});
    }
  }
  return violations;
}

std::string profile_for(Collective collective, const Table& table) {
  std::vector<std::uint64_t> sizes;
  for (const auto& [point, timings] : table) sizes.push_back(point.bytes);
  std::vector<Stretch> repairs;
  for (const Violation& violation : violations_in(table))
    if (violation.loser == baseline)
      extend(repairs, {reach_of(sizes, violation.bytes), violation.mockup});

  const std::string name = capitalised(traits_of(collective).name);
  const std::vector<std::string> mockups = mockups_of(collective);
  std::string text =
      fmt::format("# Written by ucg_tune --guidelines\nMPI_{}\n{} # ranks\n{} # mock-ups\n", name,
                  table.begin()->first.shape.ranks(), mockups.size());
  for (std::size_t index = 0; index < mockups.size(); ++index)
    text += fmt::format("{} {}\n", index + 1, mockups[index]);
  text += fmt::format("{} # ranges of bytes\n", repairs.size());
  for (const auto& [bytes, mockup, gain] : repairs)
    text += fmt::format("{} {} {}\n", std::max<std::uint64_t>(bytes.least, 1), bytes.most,
                        std::ranges::find(mockups, mockup) - mockups.begin() + 1);
  return text;
}

}  // namespace ucg::tune
