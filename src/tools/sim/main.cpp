// ucg_sim: each algorithm's time on a cluster that is only simulated.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <tuple>

#include "tools/command_line.hpp"
#include "tools/sim/advice.hpp"
#include "tools/sim/options.hpp"
#include "tools/sim/replay.hpp"
#include "ucg/config/settings.hpp"
#include "util/files.hpp"

namespace ucg::sim {
namespace {

using tools::Cell;

constexpr std::uint64_t reduced_element = sizeof(double);
// A model is not to be trusted with less.
constexpr double clear_win = 1.1;

struct Entry {
  Candidate candidate;  // with no forecast if auto never considers it
  bool automatic = false;
  std::optional<Outcome> outcome;  // none if it was skipped

  double nanoseconds() const {
    return outcome ? outcome->nanoseconds : std::numeric_limits<double>::infinity();
  }
};

class Study {
 public:
  Study(const Options& options, const Policy& policy)
      : options_(options),
        policy_(policy),
        layout_(options.places, 1, options.network == "tcp" ? Fabric::tcp : Fabric::rdma,
                options.wire),
        machine_(machine_of(layout_, policy.calibration)),
        platform_(options.platform, layout_.nodes().units(), machine_.network),
        sheet_(options.format, {{"version", UCG_VERSION},
                                {"platform", options.platform},
                                {"network", options.network},
                                {"ranks", std::uint64_t{layout_.size()}},
                                {"nodes", std::uint64_t{layout_.nodes().units()}}}) {}

  void run() {
    for (const Collective collective : options_.collectives) {
      if (collective == Collective::barrier) {
        compare(collective, 0);
        continue;
      }
      for (const std::uint64_t bytes : options_.sizes) compare(collective, bytes);
    }
    sheet_.finish();
    if (options_.rules)
      write_atomically(*options_.rules, rules_json(layout_, winners_, policy_.calibration));
  }

 private:
  void compare(Collective collective, std::uint64_t size) {
    const CollectiveTraits& traits = traits_of(collective);
    const std::uint64_t element = traits.reduces ? reduced_element : 1;
    const std::uint64_t bytes = (size + element - 1) / element * element;
    Call call{collective, bytes, element};
    call.total = call.bytes * layout_.size();

    std::vector<Entry> entries = entries_for(call);
    for (Entry& entry : entries) entry.outcome = simulate(call, bytes, entry.candidate);
    std::ranges::sort(entries, {}, [](const Entry& entry) {
      return std::tuple(entry.nanoseconds(), !entry.automatic, entry.candidate.algorithm);
    });
    for (const Entry& entry : entries) print(collective, bytes, entry, entries.front());
    if (traits.geometry != Geometry::private_counts) winners_[collective][bytes] = winner(entries);
  }

  static const Algorithm* winner(const std::vector<Entry>& by_time) {
    const auto automatic = std::ranges::find_if(by_time, &Entry::automatic);
    const bool beaten = automatic != by_time.end() && automatic->outcome &&
                        automatic->nanoseconds() > clear_win * by_time.front().nanoseconds();
    return beaten ? by_time.front().candidate.algorithm : nullptr;
  }

  std::vector<Entry> entries_for(const Call& call) const {
    std::vector<Entry> all;
    for (const Candidate& candidate : candidates(policy_, layout_, call))
      all.push_back({candidate, all.empty()});
    if (options_.algorithms.empty()) return all;

    std::vector<Entry> named;
    for (const std::string& word : options_.algorithms) {
      const std::optional<Preference> asked = parse_preference(call.collective, word);
      if (!asked) continue;
      const auto is_meant = [&](const Entry& entry) {
        return asked->algorithm ? asked->algorithm == entry.candidate.algorithm : entry.automatic;
      };
      if (std::ranges::any_of(named, is_meant)) continue;
      const auto known = std::ranges::find_if(all, is_meant);
      named.push_back(known != all.end() ? *known : entry_by_hint(call, *asked));
    }
    return named;
  }

  Entry entry_by_hint(const Call& call, Preference hint) const {
    const Choice choice = choose(policy_, hint, layout_, call);
    if (choice.algorithm != hint.algorithm)
      throw std::runtime_error(
          fmt::format("{} does not fit this layout and these settings; see "
                      "ucg_info --explain {} --algorithm {}",
                      name_of(hint), traits_of(call.collective).name, name_of(hint)));
    return {{choice.algorithm, choice.parameters, choice.segment, 0, choice.segments_in_flight}};
  }

  std::optional<Outcome> simulate(const Call& call, std::uint64_t bytes,
                                  const Candidate& candidate) {
    std::vector<Script> scripts;
    double messages = 0;
    for (Rank rank = 0; rank < layout_.size(); ++rank) {
      scripts.push_back(write_script(layout_, call, bytes, candidate, rank));
      messages += scripts.back().messages();
      if (messages > static_cast<double>(options_.max_messages)) return std::nullopt;
    }
    return replay(platform_, machine_, layout_, scripts);
  }

  void print(Collective collective, std::uint64_t bytes, const Entry& entry, const Entry& best) {
    const auto& [algorithm, parameters, segment, forecast, in_flight] = entry.candidate;
    const auto when = [](bool known, double value) { return known ? Cell(value) : Cell(); };
    const bool ran = entry.outcome.has_value();
    sheet_.add({
        {"collective", std::string(traits_of(collective).name), 20},
        {"bytes", bytes, 9},
        {"algorithm", std::string(algorithm->name), 24},
        {"auto", std::string(entry.automatic ? "*" : "")},
        {"simulated_us", when(ran, entry.nanoseconds() / 1e3)},
        {"over_best",
         when(ran && best.nanoseconds() > 0, entry.nanoseconds() / best.nanoseconds())},
        {"forecast_us", when(forecast > 0, static_cast<double>(forecast) / 1e3)},
        {"network_bytes",
         ran ? Cell(static_cast<std::uint64_t>(entry.outcome->network_bytes)) : Cell()},
        {"radix", std::uint64_t{parameters.radix}},
        {"node_radix", std::uint64_t{parameters.node_radix}},
        {"leaders", std::uint64_t{parameters.leaders}},
        {"segment", segment},
    });
  }

  const Options& options_;
  const Policy& policy_;
  Layout layout_;
  Machine machine_;
  Platform platform_;
  tools::Sheet sheet_;
  Winners winners_;
};

int run(const Options& options) {
  Settings settings = read_settings();
  for (const std::string& complaint : settings.complaints)
    fmt::print(stderr, "ucg_sim: {}\n", complaint);
  if (!settings.usable) return EXIT_FAILURE;
  settings.policy.shared_memory = true;
  Study(options, settings.policy).run();
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace ucg::sim

int main(int argc, char** argv) {
  return ucg::tools::run_tool("ucg_sim", [&] {
    const auto options = ucg::sim::parse_options({argv + 1, argv + argc});
    return options ? ucg::sim::run(*options) : EXIT_SUCCESS;
  });
}
