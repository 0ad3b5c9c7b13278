#include "ucg/report/summary.hpp"

#include <type_traits>

namespace ucg {

static_assert(std::is_trivially_copyable_v<Summary> && alignof(Summary) <= 8);

void Summary::set_histogram(const std::map<CallKind, Stats>& histogram) {
  std::vector<Bar> all;
  all.reserve(histogram.size());
  for (const auto& [kind, stats] : histogram) all.push_back({kind, stats});
  bars.assign(std::move(all));
}

void Summary::combine(const void* left, void* right, std::size_t /*count*/, void* /*unused*/) {
  const auto& other = *static_cast<const Summary*>(left);
  auto& sum = *static_cast<Summary*>(right);
  sum.ranks += other.ranks;
  sum.longest_run = std::max(sum.longest_run, other.longest_run);
  sum.in_collectives += other.in_collectives;
  sum.used_rules |= other.used_rules;

  std::vector<LateRank> late;
  std::map<CallKind, Stats> histogram;
  for (const Summary* part : {&other, &std::as_const(sum)}) {
    late.insert(late.end(), part->late.items().begin(), part->late.items().end());
    for (const auto& [kind, stats] : part->bars.items()) histogram[kind].merge(stats);
  }
  sum.late.assign(std::move(late));
  sum.set_histogram(histogram);
}

}  // namespace ucg
