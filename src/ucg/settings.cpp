#include "ucg/settings.hpp"

#include <fmt/core.h>
#include <ucs/config/parser.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <functional>
#include <stdexcept>

#include "select/text.hpp"
#include "topo/pretend.hpp"
#include "ucg/tuning.hpp"
#include "ucg/variables.hpp"

namespace ucg {
namespace {

// Stores a value and returns its one spelling, or throws std::invalid_argument with the choices.
using Parser = std::function<std::string(Settings&, const std::string&)>;

enum class Scope : std::uint8_t { process, group };  // group: all members must agree
// HUCX goes on after a bad algorithm or degree, and job scripts count on that.
enum class IfBad : std::uint8_t { stop, use_default };

struct Definition {
  Variable variable;
  Scope scope;
  IfBad if_bad;
  Parser parse;
};

std::string trimmed(const std::string& text) {
  constexpr const char* blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::uint32_t whole_number(const std::string& text, std::uint32_t least) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least)
    throw std::invalid_argument(fmt::format("use a whole number from {} to {}", least, UINT32_MAX));
  return number;
}

Parser algorithm(Collective collective) {
  return [collective](Settings& settings, const std::string& text) {
    const auto preference = parse_preference(collective, text);
    if (!preference) throw std::invalid_argument("use " + preference_choices(collective));
    settings.policy.preferences[index_of(collective)] = *preference;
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
    int yes = 0;
    if (ucs_config_sscanf_bool(text.c_str(), &yes, nullptr) == 0)
      throw std::invalid_argument("use y or n");
    field(settings) = yes != 0;
    return std::string(yes != 0 ? "y" : "n");
  };
}

std::string parse_threshold(Settings& settings, const std::string& text) {
  return std::to_string(settings.policy.large_datatype = whole_number(text, 0));
}

std::string parse_fallback(Settings& settings, const std::string& text) {
  constexpr std::array<std::string_view, 3> modes = {"warn", "quiet", "error"};
  const auto* found = std::ranges::find(modes, in_lower_case(text));
  if (found == modes.end()) throw std::invalid_argument("use warn, quiet or error");
  settings.fallback = static_cast<FallbackMode>(found - modes.begin());
  return std::string(*found);
}

std::string parse_transport(Settings& settings, const std::string& text) {
  std::string name = in_lower_case(text);
  if (name != "ucp" && name != "ofi") throw std::invalid_argument("use ucp or ofi");
  settings.transport = name == "ofi" ? Transport::ofi : Transport::ucp;
  return name;
}

std::string parse_rules(Settings& settings, const std::string& path) {
  settings.rules_path = path;
  load_rules(settings);
  return path;
}

std::string parse_pretend_layout(Settings& settings, const std::string& text) {
  if (!text.empty()) settings.layout = parse_layout(text);
  std::string spelling = in_lower_case(text);
  std::erase_if(spelling, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return spelling;
}

std::string parse_timeout(Settings& settings, const std::string& text) {
  constexpr double longest = 1e9;
  double seconds = 0;
  if (in_lower_case(text) == "inf") return "inf";
  if (ucs_config_sscanf_time(text.c_str(), &seconds, nullptr) == 0 || std::isnan(seconds) ||
      seconds < 1e-9 || seconds > longest)
    throw std::invalid_argument("use a time such as 500ms, 30s or 5m, or inf");
  settings.timeout =
      std::chrono::duration_cast<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
  return fmt::format("{}s", seconds);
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
  all.insert(
      all.end(),
      {degree("DEGREE_INTER_FANIN", &Degrees::inter_fanin, "K-nomial radix up, between nodes"),
       degree("DEGREE_INTER_FANOUT", &Degrees::inter_fanout, "K-nomial radix down, between nodes"),
       degree("DEGREE_INTRA_FANIN", &Degrees::intra_fanin, "K-nomial radix up, inside a node"),
       degree("DEGREE_INTRA_FANOUT", &Degrees::intra_fanout,
              "K-nomial radix down, inside a node")});

  const auto add = [&all](Variable variable, Scope scope, Parser parse) {
    all.push_back({std::move(variable), scope, IfBad::stop, std::move(parse)});
  };
  add({"LARGE_DATATYPE_THRESHOLD", std::to_string(Policy{}.large_datatype),
       "One element's size in bytes above which a type is large"},
      Scope::group, parse_threshold);
  add({"FALLBACK", "warn", "When the algorithm asked for does not fit: warn, quiet or error"},
      Scope::group, parse_fallback);
  add({"LAYOUT", "", "Pretend placement: 2x2x4, or node.socket for each rank, as in 0.0,0.1,1.*"},
      Scope::group, parse_pretend_layout);
  add({"SHM", "y", "Use UCG's shared memory inside a node"}, Scope::group,
      yes_or_no([](Settings& it) -> bool& { return it.policy.shared_memory; }));
  add({"TRANSPORT", "ucp",
       "What carries messages outside shared memory: ucp, or ofi for libfabric"},
      Scope::group, parse_transport);
  add({"RULES", "",
       "A rules file of UCG, Open MPI, MPICH or PGMPITuneLib, or a folder of profiles"},
      Scope::group, parse_rules);
  add({"PLUGIN", "", "The library of the component that the algorithm `plugin` stands for"},
      Scope::group, [](Settings& it, const std::string& text) { return it.plugin = text; });
  add({"SINGLE_COPY", "y", "Let this rank read large messages straight from a neighbour's memory"},
      Scope::process, yes_or_no([](Settings& it) -> bool& { return it.single_copy; }));
  add({"REPRODUCIBLE", "n", "Give the same bits whatever the placement or the message size"},
      Scope::group, yes_or_no([](Settings& it) -> bool& { return it.policy.reproducible; }));
  add({"CHECK", "n", "Compare each call's root, op and size across ranks"}, Scope::group,
      yes_or_no([](Settings& it) -> bool& { return it.check; }));
  add({"TIMEOUT", "inf", "Fail a collective that takes longer, naming the ranks that it awaits"},
      Scope::process, parse_timeout);
  add({"REPORT", "", "What ran: stderr for a table, or a JSON file (%r: one for each rank)"},
      Scope::process, [](Settings& it, const std::string& text) { return it.report = text; });
  return all;
}

void apply(const Definition& definition, const std::string& text, Settings& settings) {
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
                                              text, choices.what(),
                                              stops ? "" : ". Using " + setting.value));
  }
  settings.listing.push_back(std::move(setting));
}

std::vector<std::string> texts_of(const std::vector<Definition>& all) {
  std::vector<Variable> variables(all.size());
  std::ranges::transform(all, variables.begin(), &Definition::variable);
  return read_variables(variables);
}

}  // namespace

void claim_variables() { texts_of(definitions()); }

Settings read_settings() {
  const std::vector<Definition> all = definitions();
  const std::vector<std::string> texts = texts_of(all);
  Settings settings;
  for (std::size_t i = 0; i < all.size(); ++i) apply(all[i], trimmed(texts[i]), settings);
  return settings;
}

}  // namespace ucg
