#include "tools/tune/verdicts.hpp"

#include <algorithm>
#include <cmath>

#include "tools/tune/model.hpp"

namespace ucg::tune {

Verdicts likely_verdicts(const Space& space, const Table& table, Trust trust) {
  Table calm = table;
  std::erase_if(calm, [](const auto& entry) { return is_disturbed(entry.second); });
  Verdicts verdicts;
  if (calm.empty()) return verdicts;
  const Model model(space, calm);
  for (const Point& point : space.points())
    if (const Verdict verdict = model.verdict(point, trust);
        verdict.algorithm != baseline &&
        (trust == Trust::mean || table.contains(point) == calm.contains(point)))
      verdicts[point] = verdict;
  return verdicts;
}

Verdicts repeated_verdicts(Collective collective, const Measurements& measurements) {
  Verdicts verdicts;
  const auto& [firsts, seconds] = measurements.repeats;
  if (!firsts.contains(collective) || !seconds.contains(collective)) return verdicts;
  for (const auto& [point, second] : seconds.at(collective)) {
    const auto first = firsts.at(collective).find(point);
    if (first == firsts.at(collective).end()) continue;
    for (const auto& entry : second) {
      const std::string& algorithm = entry.first;
      const auto lead_in = [&](const Timings& timings) {
        const auto own = timings.find(algorithm);
        const Timing usual = timings.at(baseline);
        return own != timings.end() && !is_disturbed(timings) && beats(own->second, usual)
                   ? std::log(usual.microseconds / own->second.microseconds)
                   : 0;
      };
      const auto [least, most] = std::minmax({lead_in(first->second), lead_in(second)});
      // The two runs' difference is the noise that their batches cannot show.
      if (least > most - least) verdicts[point] = {algorithm, std::exp(least)};
    }
  }
  return verdicts;
}

}  // namespace ucg::tune
