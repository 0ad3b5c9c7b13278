#include "ucg/config/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <stdexcept>

#include "select/later_hucx.hpp"
#include "select/units.hpp"
#include "topo/simulated_layout.hpp"
#include "transport/ucp/variables.hpp"
#include "ucg/config/job_rules.hpp"
#include "util/environment.hpp"
#include "util/printable.hpp"
#include "util/text.hpp"

namespace ucg {
namespace {

// Stores a value and returns its one spelling, or throws std::invalid_argument with the choices.
using Parser = std::function<std::string(Settings&, const std::string&)>;

enum class Scope : std::uint8_t { process, group };  // group: all members must agree
// HUCX goes on after a bad algorithm or degree, and job scripts count on that.
enum class IfBad : std::uint8_t { stop, use_default };
enum class Form : std::uint8_t { word, path };

struct Variable {
  std::string name;  // without the prefix
  std::string default_value;
  std::string help;
};

struct Definition {
  Variable variable;
  Scope scope;
  IfBad if_bad;
  Parser parse;
  Form form = Form::word;
};

// UCX leaves quotes, and a comment after the value, in what it reads from ucx.conf.
std::string value_in(std::string_view text, Form form) {
  text = trimmed(text);
  const bool quoted = text.starts_with('"') || text.starts_with('\'');
  const std::size_t hash = text.find('#', quoted ? text.find(text.front(), 1) : 0);
  // In a path without quotes, # is a letter.
  const bool has_comment = hash != std::string_view::npos && (quoted || form == Form::word);
  std::string value(unquoted(has_comment ? text.substr(0, hash) : text));
  if (const std::string home = from_environment("HOME");
      form == Form::path && value.starts_with("~/") && !home.empty())
    value.replace(0, 1, home);
  return value;
}

// What makes the path absolute, since the program may change folder later.
std::string start_of(const std::string& path) {
  std::error_code deleted;
  const std::string folder = std::filesystem::current_path(deleted);
  return path.starts_with('/') || deleted ? "" : folder + '/';
}

std::uint32_t whole_number(const std::string& text, std::uint32_t least) {
  const std::optional<std::uint64_t> number = parse_size(text);
  if (!number || *number < least || *number > UINT32_MAX)
    throw std::invalid_argument(fmt::format("use a whole number from {} to {}", least, UINT32_MAX));
  return *number;
}

Parser algorithm(Collective collective) {
  return [collective](Settings& settings, const std::string& text) {
    const auto preference = parse_preference(collective, text);
    if (!preference) throw std::invalid_argument("use " + preference_choices(collective));
    settings.policy.preferences[index_of(collective)] = *preference;
    if (const LaterId* later = find_later_id(collective, text); later && !later->theirs.empty())
      settings.complaints.push_back(
          fmt::format("UCG lacks HUCX's {} ({}) for {}; the nearest is {}", later->id,
                      later->theirs, traits_of(collective).name, later->ours));
    return std::string(name_of(*preference));
  };
}

Definition degree(const char* name, std::uint32_t Degrees::* field, const char* help) {
  return {{name, std::to_string(Degrees{}.*field), help},
          Scope::group,
          IfBad::use_default,
          [field](Settings& settings, const std::string& text) {
            return std::to_string(settings.policy.degrees.*field = whole_number(text, 2));
          }};
}

Parser yes_or_no(bool& (*field)(Settings&)) {
  return [field](Settings& settings, const std::string& text) {
    const std::optional<bool> yes = parse_yes_or_no(text);
    if (!yes) throw std::invalid_argument("use y or n");
    field(settings) = *yes;
    return std::string(*yes ? "y" : "n");
  };
}

// The word in `text`, and its place among the choices.
std::pair<std::string, std::size_t> one_of(const std::vector<std::string>& choices,
                                           const std::string& text) {
  const auto found = std::ranges::find(choices, in_lower_case(text));
  if (found != choices.end()) return {*found, found - choices.begin()};
  std::string advice = "use " + choices.front();
  for (std::size_t i = 1; i < choices.size(); ++i)
    advice += (i + 1 < choices.size() ? ", " : " or ") + choices[i];
  throw std::invalid_argument(advice);
}

std::string parse_neighbor_algorithm(Settings& settings, const std::string& text) {
  std::string name = one_of({"auto", "host"}, text).first;
  settings.neighbors_go_to_host = name == "host";
  return name;
}

std::string parse_threshold(Settings& settings, const std::string& text) {
  return std::to_string(settings.policy.large_datatype = whole_number(text, 0));
}

std::string parse_fallback(Settings& settings, const std::string& text) {
  const auto [name, index] = one_of({"warn", "quiet", "error"}, text);
  settings.fallback = static_cast<FallbackMode>(index);
  return name;
}

std::string parse_transport(Settings& settings, const std::string& text) {
  std::string name = one_of({"ucp", "ofi"}, text).first;
  settings.transport = name == "ofi" ? Transport::ofi : Transport::ucp;
  return name;
}

std::string parse_progress(Settings& settings, const std::string& text) {
  std::string name = one_of({"auto", "caller"}, text).first;
  settings.progress_thread = name == "auto";
  return name;
}

std::string parse_wait(Settings& settings, const std::string& text) {
  const auto [name, index] = one_of({"auto", "spin", "sleep"}, text);
  settings.wait = static_cast<WaitMode>(index);
  return name;
}

// These two are for the MPI adapters, which ask for them by name.
std::string parse_enable(Settings& /*settings*/, const std::string& text) {
  const std::optional<bool> yes = parse_yes_or_no(text);
  if (!yes) throw std::invalid_argument("use y or n");
  return *yes ? "y" : "n";
}

std::string parse_device(Settings& /*settings*/, const std::string& text) {
  return one_of({"host", "ucc", "stage"}, text).first;
}

// Ranks compare what their rules mean, and not where they found them.
std::string parse_rules(Settings& settings, const std::string& path) {
  settings.rules_path = path;
  load_rules(settings);
  return path.empty() ? "" : "set";
}

std::string parse_plugin(Settings& settings, const std::string& path) {
  const bool is_for_loader = path.find('/') == std::string::npos;
  settings.plugin = is_for_loader ? path : start_of(path) + path;
  return printable(path.substr(path.rfind('/') + 1));
}

std::string absolute_pattern(const std::string& text) {
  std::string pattern;
  for (const char letter : start_of(text)) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern + text;
}

// A comparison would be of no use unseen.
std::string parse_report(Settings& settings, const std::string& text) {
  const std::string word = in_lower_case(text);
  if (word.empty()) return settings.report = settings.compare ? "stderr" : "";
  if (word == "stderr" || word == "stdout") return settings.report = word;
  if (const std::optional<bool> yes = parse_yes_or_no(word))
    return settings.report = *yes ? "stderr" : "";
  return settings.report = absolute_pattern(text);
}

std::string parse_trace(Settings& settings, const std::string& text) {
  if (text.empty() || parse_yes_or_no(text) == false) return "";
  settings.trace = absolute_pattern(parse_yes_or_no(text) ? "ucg-trace.json" : text);
  return "set";
}

std::string parse_simulated_layout(Settings& settings, const std::string& text) {
  if (!text.empty()) settings.layout = parse_layout(text);
  return spelling_of(settings.layout);
}

Parser time_limit(std::chrono::nanoseconds Settings::* field) {
  return [field](Settings& settings, const std::string& text) {
    const auto time = parse_yes_or_no(text) == false && text != "0" ? forever : parse_time(text);
    if (!time || time->count() == 0)
      throw std::invalid_argument("use a time such as 500ms, 30s, 5m or 1h, or inf");
    if (time != forever) settings.*field = *time;
    return spelling_of(*time);
  };
}

std::vector<Definition> definitions() {
  std::vector<Definition> all;
  for (const Collective collective : all_collectives) {
    const std::string_view name = traits_of(collective).name;
    all.push_back({{in_upper_case(name) + "_ALGORITHM", "auto",
                    fmt::format("The algorithm for {}: an id, a name, auto or host", name)},
                   Scope::group,
                   IfBad::use_default,
                   algorithm(collective)});
  }
  all.push_back({{"NEIGHBOR_ALGORITHM", "auto", "For the neighbourhood collectives: auto or host"},
                 Scope::group,
                 IfBad::use_default,
                 parse_neighbor_algorithm});
  all.insert(
      all.end(),
      {degree("DEGREE_INTER_FANIN", &Degrees::inter_fanin, "K-nomial radix up, between nodes"),
       degree("DEGREE_INTER_FANOUT", &Degrees::inter_fanout, "K-nomial radix down, between nodes"),
       degree("DEGREE_INTRA_FANIN", &Degrees::intra_fanin, "K-nomial radix up, inside a node"),
       degree("DEGREE_INTRA_FANOUT", &Degrees::intra_fanout,
              "K-nomial radix down, inside a node")});

  const auto add = [&all](Variable variable, Scope scope, Parser parse, Form form = Form::word) {
    all.push_back({std::move(variable), scope, IfBad::stop, std::move(parse), form});
  };
  add({"ENABLE", "y", "n turns UCG off under every MPI"}, Scope::process, parse_enable);
  add({"LARGE_DATATYPE_THRESHOLD", std::to_string(Policy{}.large_datatype),
       "One element's size in bytes above which a type is large"},
      Scope::group, parse_threshold);
  add({"FALLBACK", "warn", "When the algorithm asked for does not fit: warn, quiet or error"},
      Scope::group, parse_fallback);
  add({"LAYOUT", "", "Simulated placement: 2x2x4, or node.socket for each rank, as in 0.0,0.1,1.*"},
      Scope::group, parse_simulated_layout);
  add({"SHM", "y", "Use UCG's shared memory inside a node"}, Scope::group,
      yes_or_no([](Settings& it) -> bool& { return it.policy.shared_memory; }));
  add({"TRANSPORT", "ucp",
       "What carries messages outside shared memory: ucp, or ofi for libfabric"},
      Scope::group, parse_transport);
  add({"RULES", "",
       "A rules file of UCG, Open MPI, MPICH or PGMPITuneLib, or a folder of profiles"},
      Scope::group, parse_rules, Form::path);
  add({"PLUGIN", "", "The library of the component that the algorithm `plugin` stands for"},
      Scope::group, parse_plugin, Form::path);
  add({"DEVICE", "host", "Who gets a long call on device buffers: host, ucc or stage"},
      Scope::group, parse_device);
  add({"SINGLE_COPY", "y", "Let this rank read and write long messages in a neighbour's memory"},
      Scope::process, yes_or_no([](Settings& it) -> bool& { return it.single_copy; }));
  add({"HEAP", "n",
       "Have ucg_run put the program's large allocations where neighbours can read them"},
      Scope::process, yes_or_no([](Settings& it) -> bool& { return it.heap; }));
  add({"PROGRESS", "auto",
       "auto: a thread takes over a non-blocking call that is left alone; caller: no thread"},
      Scope::group, parse_progress);
  add({"WAIT", "auto",
       "How a rank waits for long: spin, sleep, or auto to sleep where ranks outnumber CPUs"},
      Scope::process, parse_wait);
  add({"REPRODUCIBLE", "n", "Give the same bits whatever the placement or the message size"},
      Scope::group, yes_or_no([](Settings& it) -> bool& { return it.policy.reproducible; }));
  add({"CHECK", "n", "Compare each call's root, op and size across ranks"}, Scope::group,
      yes_or_no([](Settings& it) -> bool& { return it.check; }));
  add({"TIMEOUT", "inf",
       "Fail a collective that waits so long without progress, naming the ranks to blame"},
      Scope::process, time_limit(&Settings::timeout));
  add({"WATCHDOG", "inf",
       "Name the ranks that hold a collective up for so long, and go on waiting"},
      Scope::process, time_limit(&Settings::watchdog));
  add({"COMPARE", "n", "Give every other blocking call to the host, and report both times"},
      Scope::group, yes_or_no([](Settings& it) -> bool& { return it.compare; }));
  add({"TRACE", "", "A file for a timeline of all ranks' calls, which Perfetto opens"},
      Scope::group, parse_trace, Form::path);
  add({"REPORT", "",
       "What ran: stderr or stdout for a table, or a JSON file (%r: one for each rank; %j job, %h "
       "host, %p process)"},
      Scope::process, parse_report, Form::path);
  return all;
}

std::string text_of(const Definition& definition) {
  return value_in(read_variable("UCX_", "BUILTIN_", definition.variable.name), definition.form);
}

void apply(const Definition& definition, Settings& settings) {
  const std::string text = text_of(definition);
  const Variable& variable = definition.variable;
  Setting setting{"UCX_BUILTIN_" + variable.name, "", variable.default_value, variable.help,
                  definition.scope == Scope::group};
  try {
    setting.value = definition.parse(settings, text.empty() ? variable.default_value : text);
  } catch (const std::invalid_argument& choices) {
    setting.value = definition.parse(settings, variable.default_value);
    const bool stops = definition.if_bad == IfBad::stop;
    settings.usable &= !stops;
    settings.complaints.push_back(fmt::format("{}={:.200} is not valid: {}{}", setting.variable,
                                              printable(text), printable(choices.what()),
                                              stops ? "" : ". Using " + setting.value));
  }
  setting.shown = definition.form == Form::path ? printable(text) : setting.value;
  settings.listing.push_back(std::move(setting));
}

// In place of UCX's warning from every rank.
void name_unknown_variables(Settings& settings) {
  std::string unknown;
  for (const auto& [variable, value] : settings_in_environment())
    if (std::ranges::count(settings.listing, variable, &Setting::variable) == 0)
      unknown += (unknown.empty() ? "" : ", ") + printable(variable);
  if (!unknown.empty())
    settings.complaints.push_back(fmt::format(
        "there is no setting {:.500}; ucg_info --settings lists those that exist", unknown));
}

}  // namespace

void claim_variables() {
  for (const auto& [variable, value] : settings_in_environment())
    read_variable("UCX_", "BUILTIN_", variable.substr(settings_prefix.size()));
}

Settings read_settings(std::span<const std::uint8_t> packed_rules) {
  claim_variables();
  Settings settings{.packed_rules = packed_rules};
  for (const Definition& definition : definitions()) apply(definition, settings);
  name_unknown_variables(settings);
  return settings;
}

std::optional<std::string> read_setting(std::string_view name) {
  for (const Definition& definition : definitions()) {
    if (definition.variable.name != name) continue;
    if (definition.form == Form::path) return text_of(definition);
    Settings scratch;
    apply(definition, scratch);
    return scratch.listing.front().value;
  }
  return std::nullopt;
}

}  // namespace ucg
