#include "ucg/report/document.hpp"
#include "ucg/names.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>
#include <set>

#include "ucg/report/file_name.hpp"
#include "ucg/wireup/peer_table.hpp"

namespace ucg {
namespace {

double in_seconds(Seconds time) { return std::chrono::duration<double>(time).count(); }

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

// What UCG would save a rank if it ran all of the calls.
struct Comparison {
  bool host_wins() const { return saved + uncertainty < 0; }

  double on_ucg, on_host;  // a call
  double saved, uncertainty;
};

// The times are those of `members` ranks of each call, out of `ranks` in all. The ranks of one call
// wait for each other, so together they count as one sample.
std::optional<Comparison> compare(const Stats& stats, Rank members = 1, Rank ranks = 1) {
  constexpr std::uint64_t fewest_samples = 3;
  if (std::min(stats.on_ucg.counted, stats.on_host.counted) < fewest_samples * members)
    return std::nullopt;
  const auto mean = [](const Moments& it) {
    return in_seconds(it.sum) / static_cast<double>(it.counted);
  };
  const auto variance_of_mean = [&](const Moments& it) {
    const auto count = static_cast<double>(it.counted);
    const double squares = static_cast<double>(it.squares) * 1e-18;
    return std::max(0.0, (squares / count) - (mean(it) * mean(it))) / ((count / members) - 1);
  };
  const double calls = static_cast<double>(stats.on_ucg.calls + stats.on_host.calls) / ranks;
  const double error = std::sqrt(variance_of_mean(stats.on_ucg) + variance_of_mean(stats.on_host));
  return Comparison{mean(stats.on_ucg), mean(stats.on_host),
                    calls * (mean(stats.on_host) - mean(stats.on_ucg)), 2 * calls * error};
}

std::optional<Comparison> compare(const Summary::Bar& bar, const Summary& summary) {
  return compare(bar.stats, std::min(bar.kind.ranks, summary.ranks), summary.ranks);
}

void add_comparison(Json& object, const std::optional<Comparison>& comparison) {
  if (!comparison) return;
  object["ucg_seconds_a_call"] = comparison->on_ucg;
  object["host_seconds_a_call"] = comparison->on_host;
  object["saved_seconds"] = comparison->saved;
  object["uncertainty_seconds"] = comparison->uncertainty;
}

}  // namespace

Json Document::json(bool is_complete) const {
  Json advice = Json::array();
  advise_on_waiting(advice);
  advise_on_host(advice);
  advise_on_algorithm(advice);
  return {{"version", report_version},
          {"rank", report_.peers_.launcher_rank()},
          {"complete", is_complete},
          {"job", job()},
          {"rows", rows()},
          {"time", time()},
          {"advice", advice}};
}

Json Document::rows() const {
  Json rows = Json::array();
  for (const auto& [key, stats] : report_.rows_) {
    if (stats.calls == 0) continue;
    const bool is_timed = key.algorithm != "host" || stats.time != Seconds(0);
    rows.push_back({{"collective", key.collective},
                    {"algorithm", key.algorithm},
                    {"id", key.id != 0 ? Json(key.id) : Json()},
                    {"ranks", key.ranks},
                    {"calls", stats.calls},
                    {"min_bytes", stats.min_bytes},
                    {"max_bytes", stats.max_bytes},
                    {"total_bytes", stats.total_bytes},
                    {"seconds", is_timed ? Json(in_seconds(stats.time)) : Json()},
                    {"chosen_by", key.chosen_by},
                    {"rule", or_null(key.rule)},
                    {"asked", or_null(key.asked)},
                    {"fallbacks", key.fallbacks},
                    {"why", or_null(key.why)}});
    add_comparison(rows.back(), compare(stats));
  }
  return rows;
}

Json Document::time() const {
  Json time = Json::array();
  for (const auto& [page, collective, stats] : report_.profile_.entries())
    time.push_back({{"collective", traits_of(collective).name},
                    {"communicator", page->name},
                    {"ranks", page->ranks},
                    {"nodes", page->nodes},
                    {"calls", stats.calls},
                    {"min_bytes", stats.min_bytes},
                    {"max_bytes", stats.max_bytes},
                    {"seconds", in_seconds(stats.time)},
                    {"late_seconds", in_seconds(stats.late)}});
  return time;
}

Json Document::job() const {
  const std::vector<std::string> hosts = report_.peers_.hosts_by_launcher_rank();
  Json late = Json::array();
  for (const auto& [rank, seconds] : summary_->late.items())
    late.push_back({{"rank", rank},
                    {"host", rank < hosts.size() ? hosts[rank] : ""},
                    {"seconds", in_seconds(seconds)}});
  Json job = {{"id", job_id()},
              {"program", program_invocation_short_name},
              {"ucg", UCG_VERSION},
              {"mpi", or_null(report_.library_)},
              {"hosts", std::set(hosts.begin(), hosts.end())},
              {"ranks", std::max(report_.peers_.launcher_size(), summary_->ranks)},
              {"counted_ranks", summary_->ranks},
              {"seconds", in_seconds(summary_->longest_run)},
              {"collective_seconds", in_seconds(summary_->in_collectives) / summary_->ranks},
              {"late", late}};
  if (report_.settings_.compare) {
    double saved = 0;
    double uncertainty = 0;
    for (const Summary::Bar& bar : summary_->bars.items()) {
      const Comparison comparison = compare(bar, *summary_).value_or(Comparison{});
      saved += comparison.saved;
      uncertainty = std::hypot(uncertainty, comparison.uncertainty);
    }
    job["saved_seconds"] = saved;
    job["uncertainty_seconds"] = uncertainty;
  }
  job["sizes"] = sizes();
  job["unused_rules"] = unused_rules();
  return job;
}

Json Document::sizes() const {
  Json sizes = Json::array();
  for (const Summary::Bar& bar : summary_->bars.items()) {
    const auto& [kind, stats] = bar;
    const Rank members = std::min(kind.ranks, summary_->ranks);
    sizes.push_back({{"collective", name_of(kind.collective, kind.to_neighbors)},
                     {"ranks", kind.ranks},
                     {"nodes", kind.nodes},
                     {"type", type_names.at(kind.type)},
                     {"op", kind.op < UCG_OP_LAST ? Json(op_names.at(kind.op)) : Json()},
                     {"packed", kind.is_packed},
                     {"calls", (stats.calls + members - 1) / members},
                     {"min_bytes", stats.min_bytes},
                     {"max_bytes", stats.max_bytes},
                     {"seconds", in_seconds(stats.time) / summary_->ranks},
                     {"late_seconds", in_seconds(stats.late) / summary_->ranks}});
    add_comparison(sizes.back(), compare(bar, *summary_));
  }
  return sizes;
}

Json Document::unused_rules() const {
  Json unused = Json::array();
  const auto& rules = report_.settings_.policy.rules;
  for (std::size_t index = 0; rules && index < rules->size(); ++index)
    if (const Rule& rule = (*rules)[index]; !rule.implied && !summary_->used_rules[index])
      unused.push_back({{"rule", rule.source},
                        {"collective", traits_of(rule.collective).name},
                        {"algorithm", name_of(rule.choice)}});
  return unused;
}

void Document::advise_on_waiting(Json& advice) const {
  const std::vector<Profile::Entry> entries = report_.profile_.entries();
  Stats all;
  for (const Summary::Bar& bar : summary_->bars.items()) all.merge(bar.stats);
  if (4 * all.late > all.time && !entries.empty()) {
    const Profile::Entry& worst =
        *std::ranges::max_element(entries, {}, [](const auto& it) { return it.stats.late; });
    const std::span late = summary_->late.items();
    advice.push_back(fmt::format(
        "{:.0f}% of the time in collectives was spent waiting for late ranks{}{}. No algorithm "
        "shortens that: balance the work before the call",
        100 * in_seconds(all.late) / in_seconds(all.time),
        worst.stats.late > worst.stats.time / 4
            ? fmt::format(", most of it in {} on {}", traits_of(worst.collective).name,
                          worst.page->name)
            : "",
        late.empty() ? "" : fmt::format(", above all for rank {}", late.front().rank)));
  }
  if (report_.profile_.any_page(&Profile::Page::oversubscribed))
    advice.push_back(
        "Ranks take turns on a CPU. Start fewer on each node, or give the job more CPUs");
  else if (report_.profile_.any_page(&Profile::Page::unbound))
    advice.push_back(
        "Some ranks are bound to no one socket, so plans cannot follow the hardware. Bind them, as "
        "with mpirun --bind-to core");
}

void Document::advise_on_host(Json& advice) const {
  for (const Summary::Bar& bar : summary_->bars.items()) {
    const std::optional<Comparison> comparison = compare(bar, *summary_);
    if (!comparison || !comparison->host_wins()) continue;
    Json rule = {{"collective", traits_of(bar.kind.collective).name},
                 {"ranks", bar.kind.ranks},
                 {"bytes", {{"min", bar.stats.min_bytes}, {"max", bar.stats.max_bytes}}},
                 {"algorithm", "host"}};
    if (bar.kind.collective == Collective::barrier) rule.erase("bytes");
    advice.push_back(fmt::format("The host would save {:.2g} s with this rule: {}",
                                 -comparison->saved, rule.dump()));
  }
}

void Document::advise_on_algorithm(Json& advice) const {
  const auto busy_time = [](const auto& row) { return row.second.time - row.second.late; };
  const auto longest = std::ranges::max_element(report_.rows_, {}, busy_time);
  if (longest == report_.rows_.end() || longest->second.time == Seconds(0)) return;
  const auto& [key, stats] = *longest;
  const std::string subject =
      fmt::format("Apart from waiting, {} by {} took longest", key.collective, key.algorithm);
  if (!key.fallbacks.empty())
    advice.push_back(
        fmt::format("{}, as a fallback from {}. Ask for another, or for auto", subject, key.asked));
  else if (key.chosen_by == "variable" || key.chosen_by == "hint")
    advice.push_back(
        fmt::format("{}, and a {} chose it. Compare it with auto", subject, key.chosen_by));
  else if (key.chosen_by == "auto" && key.ranks > 1 && find_collective(key.collective))
    advice.push_back(fmt::format(
        "{}. Try the rules from: ucg_tune --collectives {} --max-size {} --output job.json",
        subject, key.collective, stats.max_bytes));
}

}  // namespace ucg
