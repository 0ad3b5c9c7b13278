// The dynamic rules of Open MPI's coll/tuned: a stream of numbers, or JSON.
#include "select/rules/open_mpi.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "select/rules/formats.hpp"
#include "select/rules/host_algorithms.hpp"

namespace ucg {
namespace {

// One rule, in either format.
struct Entry {
  Word algorithm;  // its id in decimal, or its name
  std::uint64_t fan = 0, segment = 0;
};

// Nothing if Open MPI reads the collective's rules but never uses them.
std::optional<Collective> tunable(std::string_view name, const Source& source, unsigned line,
                                  RuleSet& set) {
  const std::optional<Collective> collective = find_collective(name);
  if (collective && !open_mpi_algorithms(*collective).empty()) return collective;
  set.notes.push_back(
      fmt::format("{}: Open MPI uses no rules for {}, and nor does UCG", source.place(line), name));
  return std::nullopt;
}

Rule rule_of(Collective collective, const Conditions& when, const Entry& entry,
             const Source& source, std::string_view advice = {}) {
  const std::string_view name = entry.algorithm.text;
  if (name == "0" || name == "ignore") return {collective, when};
  const std::span<const HostAlgorithm> algorithms = open_mpi_algorithms(collective);
  const auto id_of = [algorithms](const HostAlgorithm& equivalent) {
    return std::to_string(&equivalent - algorithms.data() + 1);
  };
  // It got this name with its radix.
  const bool is_bruck = collective == Collective::allgather && name == "bruck-k-fanout";
  for (const HostAlgorithm& equivalent : algorithms)
    if (equivalent.theirs == (is_bruck ? "bruck" : name) || id_of(equivalent) == name)
      return equivalent.rule(when, "Open MPI", entry.fan, entry.segment);

  std::vector<std::string> choices;
  for (const HostAlgorithm& equivalent : algorithms)
    choices.push_back(fmt::format("{} ({})", id_of(equivalent), equivalent.theirs));
  source.fail(entry.algorithm.line, fmt::format("{} has no algorithm {} in Open MPI: use 0, {}{}",
                                                traits_of(collective).name, in_quotes(name),
                                                fmt::join(choices, ", "), advice));
}

// Where ranks share no size, Open MPI looks every call up as one of 0 bytes.
void add_for_sizes(Rule rule, Interval sizes, const Source& source, unsigned line, RuleSet& set) {
  const CollectiveTraits& traits = traits_of(rule.collective);
  if (traits.geometry != Geometry::private_counts || !sizes.holds(0))
    rule.when = rule.when.with(open_mpi_size(rule.collective), sizes);
  else if (sizes != Interval{})
    set.warnings.push_back(fmt::format(
        "{}: the rule takes calls of every size, as in Open MPI, which counts each {} as 0 bytes",
        source.place(line), traits.name));
  source.add(set, std::move(rule), line);
}

// Open MPI scans keys until one is larger than the value, and takes the one before.
std::vector<Interval> reaches_of(const std::vector<std::uint64_t>& keys) {
  std::vector<Interval> reaches;
  std::uint64_t largest = 0;
  for (const std::uint64_t key : keys) {
    if (!reaches.empty()) reaches.back() = reaches.back() & below(key);
    largest = std::max(largest, key);
    reaches.push_back({largest});
  }
  return reaches;
}

class ClassicReader {
 public:
  ClassicReader(const Source& source, RuleSet& set) : source_(source), set_(set) {
    for (const std::vector<Word>& line : source.lines())
      for (const Word& word : line) take_numbers_of(word);
  }

  void read() {
    set_.formats.push_back(fmt::format("Open MPI's dynamic rules, version {}", version_));
    const Number collectives = next("the number of collectives");
    for (std::uint64_t index = 0; index < collectives.value; ++index) read_collective();
    if (next_ < words_.size())
      set_.warnings.push_back(fmt::format(
          "{}: this and what follows is ignored, since line {} announces only {} collectives",
          source_.place(words_[next_].line), collectives.line, collectives.value));
  }

 private:
  struct Number {
    std::uint64_t value;
    unsigned line;
  };
  struct Row {
    Number size, algorithm, fan, segment;
  };
  struct Block {
    Number ranks, announced;
    std::vector<Row> rows;
  };

  // Open MPI skips whatever is no number. It would read 64K as 64, so such words are refused.
  void take_numbers_of(Word word) {
    constexpr std::string_view tag = "rule-file-version-";
    if (word.text.starts_with(tag) && words_.empty()) {
      version_ = source_.number({word.text.substr(tag.size()), word.line}, "the file's version");
      return;
    }
    for (std::string_view rest = word.text; !rest.empty();) {
      const std::string_view piece = rest.substr(0, rest.find_first_of(",;:=()[]"));
      if (piece.find_first_of("0123456789") != std::string_view::npos)
        words_.push_back({piece, word.line});
      rest.remove_prefix(std::min(rest.size(), piece.size() + 1));
    }
  }

  Number next(std::string_view what) {
    if (next_ == words_.size())
      source_.fail(words_.empty() ? 1 : words_.back().line,
                   fmt::format("the file ends where Open MPI's rules have {}{}", what, advice_));
    const Word word = words_[next_++];
    const int base = word.text.starts_with('0') ? 8 : 10;
    return {source_.number(word, what, word.text.starts_with("0x") ? 16 : base), word.line};
  }

  void read_collective() {
    const Number id = next("a collective's id");
    if (id.value >= open_mpi_collectives.size())
      source_.fail(id.line,
                   fmt::format("Open MPI has no collective with the id {}{}", id.value, advice_));
    const std::string_view name = open_mpi_collectives[id.value];
    if (!seen_.insert(id.value).second)
      source_.fail(id.line, fmt::format("{} (id {}) appears twice{}", name, id.value, advice_));
    const std::optional<Collective> collective = tunable(name, source_, id.line, set_);

    std::vector<Block> blocks;
    std::vector<std::uint64_t> keys;
    for (std::uint64_t left = next("the number of communicator sizes").value; left > 0; --left) {
      blocks.push_back(read_block(collective));
      keys.push_back(blocks.back().ranks.value);
    }
    if (!collective || blocks.empty()) return;
    std::vector<Interval> reaches = reaches_of(keys);
    // The first block also serves all smaller communicators.
    reaches.front() = keys.size() > 1 ? below(std::max(keys[0], keys[1])) : Interval{};
    for (std::size_t index = 0; index < blocks.size(); ++index)
      add_block(*collective, Conditions().with(Fact::ranks, reaches[index]), blocks[index]);
  }

  Block read_block(std::optional<Collective> collective) {
    Block block{next("a communicator size"), next("the number of rules")};
    for (std::uint64_t left = block.announced.value; left > 0; --left) {
      const Row row{next("a message size"), next("an algorithm"), next("a fan-in or fan-out"),
                    next("a segment size")};
      if (version_ >= 2 && next_ < words_.size() && words_[next_].line == row.segment.line)
        next("the most requests");
      if (row.size.line != row.segment.line && advice_.empty())
        advice_ = fmt::format(". Line {} announces {} rules, but line {} is not a whole one",
                              block.announced.line, block.announced.value, row.size.line);
      // A wrong count shows first as a wrong algorithm, so do not read on.
      if (collective) rule_in(*collective, {}, row);
      block.rows.push_back(row);
    }
    return block;
  }

  Rule rule_in(Collective collective, const Conditions& when, const Row& row) const {
    const std::string id = std::to_string(row.algorithm.value);
    return rule_of(collective, when, {{id, row.algorithm.line}, row.fan.value, row.segment.value},
                   source_, advice_);
  }

  void add_block(Collective collective, const Conditions& when, const Block& block) {
    std::vector<std::uint64_t> keys(block.rows.size());
    std::ranges::transform(block.rows, keys.begin(), [](const Row& row) { return row.size.value; });
    const std::vector<Interval> reaches = reaches_of(keys);
    for (std::size_t index = 0; index < keys.size(); ++index) {
      const Row& row = block.rows[index];
      add_for_sizes(rule_in(collective, when, row), reaches[index], source_, row.size.line, set_);
    }
  }

  const Source& source_;
  RuleSet& set_;
  std::uint64_t version_ = 1;
  std::vector<Word> words_;
  std::size_t next_ = 0;
  std::set<std::uint64_t> seen_;
  std::string advice_;  // on where the file first looked out of step
};

Interval interval_in(const JsonNode& node, const std::string& quantity) {
  const auto bound = [&](const char* end, std::uint64_t otherwise) {
    const JsonNode* value = node.find(quantity + end);
    if (value == nullptr) return otherwise;
    return value->text() == "inf" ? unbounded : value->number();
  };
  const Interval interval{bound("_min", 0), bound("_max", unbounded)};
  if (interval.empty()) node.fail(fmt::format("{0}_min is above {0}_max", quantity));
  return interval;
}

void read_json_block(Collective collective, const JsonNode& block, RuleSet& set) {
  block.allow_only({"comm_size_min", "comm_size_max", "comm_rank_distribution", "rules"});
  Conditions when = Conditions().with(Fact::ranks, interval_in(block, "comm_size"));
  if (const JsonNode* spread = block.find("comm_rank_distribution");
      spread != nullptr && spread->text() != "any") {
    if (spread->text() != "single-node" && spread->text() != "one-per-node")
      spread->fail("comm_rank_distribution is any, one-per-node or single-node");
    when =
        when.with(spread->text() == "single-node" ? Fact::nodes : Fact::ranks_per_node, exactly(1));
  }
  const Source& source = *block.source;
  for (const JsonNode& rule : block.at("rules").elements()) {
    rule.allow_only({"msg_size_min", "msg_size_max", "alg", "faninout", "seg_size", "reqs"});
    const auto optional = [&rule](const char* key) {
      const JsonNode* value = rule.find(key);
      return value != nullptr ? value->number() : 0;
    };
    const JsonNode& algorithm = rule.at("alg");
    const Entry entry{
        {algorithm.text(), algorithm.line}, optional("faninout"), optional("seg_size")};
    add_for_sizes(rule_of(collective, when, entry, source), interval_in(rule, "msg_size"), source,
                  rule.line, set);
  }
  // Open MPI looks in only one block.
  source.add(set, {.collective = collective, .when = when, .implied = true}, block.line);
}

}  // namespace

void read_open_mpi_classic(const Source& source, RuleSet& set) {
  ClassicReader(source, set).read();
}

void read_open_mpi_json(const JsonNode& document, RuleSet& set) {
  set.formats.emplace_back("Open MPI's dynamic rules, in JSON");
  std::set<std::string_view> seen;
  for (const JsonNode& blocks : document.at("collectives").members()) {
    // Its schema leaves out the underscores of reduce_scatter and reduce_scatter_block.
    const auto* name = std::ranges::find(open_mpi_collectives, without('_', blocks.key),
                                         [](std::string_view each) { return without('_', each); });
    if (name == open_mpi_collectives.end())
      blocks.fail("unknown collective " + in_quotes(blocks.key));
    if (!seen.insert(*name).second) blocks.fail(fmt::format("{} appears twice", *name));
    if (const auto collective = tunable(*name, *blocks.source, blocks.line, set))
      for (const JsonNode& block : blocks.elements()) read_json_block(*collective, block, set);
  }
}

}  // namespace ucg
