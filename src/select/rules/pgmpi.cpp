// PGMPITuneLib's profiles, its config file and its --module option.
#include <fmt/format.h>

#include <map>

#include "algorithms/composition.hpp"
#include "select/rules/formats.hpp"

namespace ucg {
namespace {

std::optional<Collective> collective_named(std::string_view name) {
  for (const Collective collective : all_collectives)
    if (without('_', traits_of(collective).name) == without('_', name)) return collective;
  return std::nullopt;
}

// Nothing if the name is unknown.
std::optional<Rule> rule_named(Collective collective, std::string_view name) {
  Rule rule{collective};
  if (name == "default") return rule;
  if (const std::optional<Preference> choice = parse_preference(collective, name)) {
    rule.choice = *choice;
    return rule;
  }
  // These come from optional libraries.
  const bool circulant = name.ends_with("_circulant");
  if (!circulant && !name.ends_with("_hier") && !name.ends_with("_lane")) return std::nullopt;
  rule.choice.algorithm = find_algorithm(collective, circulant ? "circulant" : "node_aware");
  rule.stands_for = "PGMPITuneLib's " + in_quotes(name);
  return rule;
}

std::string unknown_mockup(Collective collective, std::string_view name) {
  std::string message =
      fmt::format("{} has no mock-up {}: use default", traits_of(collective).name, in_quotes(name));
  for (const Algorithm& algorithm : algorithms_of(collective))
    if (composition_of(algorithm) != nullptr) message.append(", ").append(algorithm.name);
  return message;
}

// As in PGMPITuneLib, a line may go on after the words that it needs.
class Lines {
 public:
  explicit Lines(const Source& source) : source_(source), lines_(source.lines()) {}

  std::span<const Word> next(std::size_t words, std::string_view what) {
    if (ended())
      source_.fail(lines_.empty() ? 1 : lines_.back().front().line,
                   fmt::format("the file ends where a profile has {}", what));
    const std::vector<Word>& line = lines_[next_++];
    if (line.size() < words) source_.fail(line.front().line, fmt::format("expected {}", what));
    return line;
  }
  std::uint64_t next_number(std::string_view what) {
    return source_.number(next(1, what)[0], what);
  }
  bool ended() const { return next_ == lines_.size(); }

 private:
  const Source& source_;
  std::vector<std::vector<Word>> lines_;
  std::size_t next_ = 0;
};

}  // namespace

void read_pgmpi_profile(const Source& source, RuleSet& set) {
  Lines lines(source);
  const Word name = lines.next(1, "a collective's name")[0];
  const auto collective =
      name.text.starts_with("mpi_") ? collective_named(name.text.substr(4)) : std::nullopt;
  if (!collective) source.fail(name.line, "unknown collective " + in_quotes(name.text));
  set.formats.emplace_back("PGMPITuneLib's profile");
  const Conditions when =
      Conditions().with(Fact::ranks, exactly(lines.next_number("the number of ranks")));

  std::map<std::uint64_t, Rule> by_id;
  for (std::uint64_t left = lines.next_number("the number of mock-ups"); left > 0; --left) {
    const std::span<const Word> line = lines.next(2, "a mock-up's id and name");
    const std::uint64_t id = source.number(line[0], "a mock-up's id");
    const std::optional<Rule> rule = rule_named(*collective, line[1].text);
    if (!rule) source.fail(line[1].line, unknown_mockup(*collective, line[1].text));
    if (by_id.size() == most_rules)
      source.fail(line[0].line,
                  fmt::format("there are more than the limit of {} mock-ups", most_rules));
    if (!by_id.emplace(id, *rule).second)
      source.fail(line[0].line, fmt::format("the id {} appears twice", id));
  }

  for (std::uint64_t left = lines.next_number("the number of ranges"); left > 0; --left) {
    const std::span<const Word> line = lines.next(3, "a range's two sizes and a mock-up's id");
    const unsigned at = line[0].line;
    const Interval sizes{source.number(line[0], "a size"), source.number(line[1], "a size")};
    if (sizes.empty()) source.fail(at, "the range is reversed");
    const auto found = by_id.find(source.number(line[2], "a mock-up's id"));
    if (found == by_id.end())
      source.fail(at, "no mock-up above has the id " + in_quotes(line[2].text));
    Rule rule = found->second;
    rule.when = when.with(Fact::bytes, sizes).with(Fact::bytes, {1});
    source.add(set, std::move(rule), at);
  }
  if (!lines.ended())
    set.warnings.push_back(
        source.place(lines.next(1, "")[0].line) +
        ": this and what follows is ignored, since it is past the number of ranges");
}

void read_pgmpi_config(const Source& source, RuleSet& set) {
  set.formats.emplace_back("PGMPITuneLib's config");
  for (const std::vector<Word>& line : source.lines()) {
    const Word key = line.front();
    const bool messages = key.text == "size_msg_buffer_bytes";
    if (!messages && key.text != "size_int_buffer_bytes")
      source.fail(key.line, "unknown key " + in_quotes(key.text) +
                                ": use size_msg_buffer_bytes or size_int_buffer_bytes");
    if (line.size() < 2) source.fail(key.line, in_quotes(key.text) + " needs a number of bytes");
    (messages ? set.limits.messages : set.limits.ints) =
        source.number(line[1], "a number of bytes");
  }
}

void read_pgmpi_module(std::string_view option, RuleSet& set) {
  constexpr std::string_view separator = "=alg:";
  const std::string place =
      "PGMPI_PARAMS --module=" + printable(option.substr(0, option.find('=')));
  const std::string text = in_lower_case(option);
  const std::size_t middle = text.find(separator);
  const std::optional<Collective> collective = collective_named(text.substr(0, middle));
  if (middle == std::string::npos || !collective)
    throw RulesError(
        fmt::format("PGMPI_PARAMS: in {}, expected COLLECTIVE=alg:NAME", in_quotes(option)));
  const std::string name = text.substr(middle + separator.size());
  std::optional<Rule> rule = rule_named(*collective, name);
  if (!rule) {
    set.warnings.push_back(
        fmt::format("{}: {}. Using the default", place, unknown_mockup(*collective, name)));
    rule = Rule{*collective};
  }
  rule->source = place;
  // The last one for a collective counts.
  std::erase_if(set.rules, [&](const Rule& earlier) { return earlier.collective == *collective; });
  set.rules.push_back(std::move(*rule));
}

}  // namespace ucg
