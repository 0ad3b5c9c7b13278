#include "ucg/decisions.hpp"

#include <fmt/core.h>

#include <numeric>

#include "select/rules/rules.hpp"
#include "ucg/context.hpp"
#include "ucg/plugin/loader.hpp"
#include "util/hash.hpp"
#include "util/log.hpp"

namespace ucg {
namespace {

// Deciding again is cheap, as the plans stay.
constexpr std::size_t most_decisions = 4096;

constexpr Fallback not_served{
    "not_served", "The component does not serve this call, so auto chooses an algorithm"};

std::string label(const Algorithm& algorithm) {
  if (algorithm.id == 0) return std::string(algorithm.name);
  return fmt::format("{} ({})", algorithm.id, algorithm.name);
}

Report::Key report_key(const Choice& choice, Rank ranks) {
  Report::Key key{.collective = std::string(traits_of(choice.algorithm->collective).name),
                  .ranks = ranks,
                  .algorithm = std::string(choice.algorithm->name),
                  .id = choice.algorithm->id,
                  .chosen_by = std::string(name_of(choice.origin))};
  if (choice.rule != nullptr) key.rule = choice.rule->source;
  if (!choice.fallbacks.empty())
    key.asked = name_of(Preference{choice.asked, false, choice.component});
  for (const Fallback* fallback : choice.fallbacks) key.fallbacks.emplace_back(fallback->name);
  return key;
}

}  // namespace

const Decision& Decisions::find(const Key& key, const Call& call) {
  auto found = decisions_.find(key);
  if (found == decisions_.end()) {
    if (decisions_.size() == most_decisions) {
      latest_ = {};
      decisions_.clear();
    }
    found = decisions_.emplace(key, make(call, key)).first;
  }
  latest_[index_of(key.collective)] = &*found;
  return found->second;
}

Decision Decisions::make(const Call& call, const Key& key) {
  const Settings& settings = context_.settings();
  Choice choice =
      choose(settings.policy, Hints::decode(call.collective, key.hint), members_.layout, call);
  if (choice.rule != nullptr && context_.report() != nullptr)
    context_.report()->note_use_of(*choice.rule);
  if (choice.algorithm == nullptr) return {.host_rule = choice.rule};
  if (choice.rule != nullptr && members_.rank == 0) name_substitute(*choice.rule);
  if (choice.component != ComponentId::none && key.may_use_components) {
    Report::Key row = report_key(choice, members_.layout.size());
    row.algorithm = name_of(choice.component);
    row.id = 0;
    return {.component = choice.component,
            // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it ends in a NUL
            .algorithm = name_of(choice.component).data(),
            .stats = stats_of(row)};
  }
  if (choice.component != ComponentId::none) choice.fallbacks.push_back(&not_served);
  if (!choice.fallbacks.empty()) {
    if (members_.rank == 0) explain_fallbacks(choice);
    if (settings.fallback == FallbackMode::error) return {};
  }
  const auto facts = std::to_array<std::uint64_t>(
      {index_of(key.collective), key.element_size, key.flags, key.hint, choice.segment,
       static_cast<std::uint64_t>(choice.algorithm - algorithms_of(key.collective).data())});
  return {.plans = &plans_for(choice),
          // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the registry's end in a NUL
          .algorithm = choice.algorithm->name.data(),
          .segmenting = {choice.segment, choice.segments_in_flight, choice.window},
          .signature = static_cast<std::uint32_t>(
              std::accumulate(facts.begin(), facts.end(), std::uint64_t{0}, hash_combine)),
          .stats = stats_of(report_key(choice, members_.layout.size())),
          .forecast = Seconds(static_cast<Seconds::rep>(choice.nanoseconds))};
}

Stats* Decisions::stats_of(const Report::Key& row) {
  Report* report = context_.report();
  return report != nullptr ? &report->row(row) : nullptr;
}

void Decisions::name_substitute(const Rule& rule) {
  if (rule.stands_for.empty() || context_.settings().fallback == FallbackMode::quiet) return;
  const std::string message = fmt::format("UCG lacks {} for {}; the nearest is {}", rule.stands_for,
                                          traits_of(rule.collective).name, name_of(rule.choice));
  if (context_.is_news(message)) say(fmt::format("{}: {}", rule.source, message));
}

void Decisions::explain_fallbacks(const Choice& choice) {
  const FallbackMode mode = context_.settings().fallback;
  if (mode == FallbackMode::quiet) return;
  const std::string outcome = mode == FallbackMode::error
                                  ? "UCX_BUILTIN_FALLBACK=error refuses the call"
                                  : "running " + label(*choice.algorithm);
  const std::string asked =
      choice.asked != nullptr ? label(*choice.asked) : std::string(name_of(choice.component));
  for (const Fallback* fallback : choice.fallbacks) {
    if (fallback->message.empty() && mode != FallbackMode::error) continue;
    const std::string_view message = fallback->message.empty() ? fallback->name : fallback->message;
    if (context_.is_news(message))
      say(fmt::format("{} [{}: asked for {}; {}]", message,
                      traits_of(choice.algorithm->collective).name, asked, outcome));
  }
}

PlanCache& Decisions::internal(const Call& call) {
  const Policy policy{.shared_memory = context_.settings().policy.shared_memory};
  return plans_for(choose(policy, std::nullopt, members_.layout, call));
}

PlanCache& Decisions::plans_for(const Choice& choice) {
  for (const Prepared& prepared : plan_caches_)
    if (prepared.algorithm == choice.algorithm && prepared.parameters == choice.parameters)
      return *prepared.plans;
  plan_caches_.push_back(
      {choice.algorithm, choice.parameters,
       builtin_module().make_plan_cache(members_, *choice.algorithm, choice.parameters)});
  return *plan_caches_.back().plans;
}

}  // namespace ucg
