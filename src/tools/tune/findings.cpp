#include "tools/tune/findings.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>

namespace ucg::tune {
namespace {

Interval reach_of(const Space& space, Shape shape, std::uint32_t Shape::* side) {
  std::uint32_t smaller = 0;
  for (const Shape other : space.shapes)
    if (other.*side < shape.*side) smaller = std::max(smaller, other.*side);
  return {std::max(smaller + 1, (shape.*side + 1) / 2), shape.*side};
}

Conditions conditions_of(const Finding& finding, const Algorithm* algorithm) {
  Conditions when = Conditions()
                        .with(Fact::nodes, finding.nodes)
                        .with(Fact::ranks_per_node, finding.ranks_per_node);
  // On the shapes between, it might give way to a fallback.
  if (algorithm != nullptr && algorithm->needs != needs::nothing)
    when = when.with(Fact::ranks, exactly(finding.shape.ranks()))
               .with(Fact::nodes, exactly(finding.shape.nodes));
  return traits_of(finding.collective).reduces ? when.with(Fact::commutative, exactly(1)) : when;
}

// The model goes by the shapes that were measured, and those may all have been powers of two.
bool can_run(const Algorithm* algorithm, Shape shape) {
  return algorithm == nullptr || (algorithm->needs & needs::power_of_two) == 0 ||
         std::has_single_bit(shape.ranks());
}

}  // namespace

Interval reach_of(const std::vector<std::uint64_t>& sizes, std::uint64_t size) {
  if (size == 0) return {};
  const auto at = std::ranges::lower_bound(sizes, size);
  const Interval nearest{at != sizes.begin() ? (at[-1] + size) / 2 + 1 : 0,
                         at + 1 != sizes.end() ? (size + at[1]) / 2 : size};
  return nearest & Interval{size > element_bytes ? size * 2 / 3 : 0, size * 3 / 2};
}

void extend(std::vector<Stretch>& stretches, const Stretch& next) {
  if (!stretches.empty() && stretches.back().algorithm == next.algorithm &&
      stretches.back().bytes.most + 1 == next.bytes.least) {
    stretches.back().bytes.most = next.bytes.most;
    stretches.back().gain += next.gain;
  } else {
    stretches.push_back(next);
  }
}

std::vector<Finding> findings_of(Collective collective, const Space& space,
                                 const Verdicts& verdicts) {
  std::vector<Finding> findings;
  for (const Shape shape : space.shapes) {
    Finding finding{collective, shape, reach_of(space, shape, &Shape::nodes),
                    reach_of(space, shape, &Shape::ranks_per_node)};
    for (const std::uint64_t size : space.sizes) {
      const auto found = verdicts.find({shape, size});
      const Verdict verdict = found != verdicts.end() ? found->second : Verdict{};
      const Interval reach = reach_of(space.sizes, size);
      const std::uint64_t next =
          finding.stretches.empty() ? 0 : finding.stretches.back().bytes.most + 1;
      if (next < reach.least) extend(finding.stretches, {{next, reach.least - 1}, baseline});
      extend(finding.stretches, {reach, verdict.algorithm, std::log(verdict.speedup)});
      finding.mean_speedup *=
          std::pow(verdict.speedup, 1.0 / static_cast<double>(space.sizes.size()));
      finding.best_speedup = std::max(finding.best_speedup, verdict.speedup);
    }
    if (space.sizes.back() != 0) extend(finding.stretches, {{space.sizes.back() + 1}, baseline});
    findings.push_back(std::move(finding));
  }
  return findings;
}

std::size_t keep_best(std::vector<Finding>& findings, std::size_t most) {
  std::vector<Stretch*> ruled;
  for (Finding& finding : findings)
    for (Stretch& stretch : finding.stretches)
      if (stretch.algorithm != baseline) ruled.push_back(&stretch);
  if (ruled.size() <= most) return 0;
  std::ranges::stable_sort(ruled, std::greater(), &Stretch::gain);
  for (Stretch* stretch : std::span(ruled).subspan(most)) stretch->algorithm = baseline;
  return ruled.size() - most;
}

std::vector<Rule> rules_of(const std::vector<Finding>& findings) {
  std::vector<Rule> rules;
  for (const Finding& finding : findings) {
    for (const auto& [bytes, algorithm, gain] : finding.stretches) {
      if (algorithm == baseline) continue;
      const std::optional<Preference> choice = parse_hint(finding.collective, algorithm);
      if (!choice)
        throw std::runtime_error("the measurements name an unknown algorithm, " + algorithm);
      if (!can_run(choice->algorithm, finding.shape)) continue;
      rules.push_back({finding.collective,
                       conditions_of(finding, choice->algorithm).with(Fact::bytes, bytes),
                       {choice->algorithm, choice->host},
                       choice->radix,
                       choice->segment});
    }
  }
  return rules;
}

}  // namespace ucg::tune
