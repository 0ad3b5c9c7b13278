// MPICH's selection trees. The first true sibling is entered and never left, so a tree becomes a
// list of its leaves, with the built-in choice at the end of each subtree.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "select/rules/formats.hpp"
#include "select/rules/host_algorithms.hpp"
#include "select/rules/open_mpi.hpp"

namespace ucg {
namespace {

constexpr Interval yes = exactly(1);
constexpr Interval no = exactly(0);

// A test that needs no number.
struct Test {
  std::string_view key;
  std::optional<Fact> fact;  // none: UCG takes it as true if `holds` is `yes`
  Interval holds;
};

constexpr auto tests = std::to_array<Test>({
    {"comm_type=intra", {}, yes},
    {"comm_type=inter", {}, no},
    {"comm_size=pow2", Fact::power_of_two, yes},
    {"comm_size=node_comm_size", Fact::nodes, exactly(1)},
    {"comm_hierarchy=parent", Fact::ranks_per_node, {2}},
    {"comm_hierarchy=flat", Fact::ranks_per_node, exactly(1)},
    {"comm_hierarchy=node", {}, no},  // these two are MPICH's own communicators
    {"comm_hierarchy=node_roots", {}, no},
    {"count<pow2", Fact::few_elements, yes},
    {"is_commutative=yes", Fact::commutative, yes},
    {"is_commutative=no", Fact::commutative, no},
    {"is_op_built_in=yes", Fact::predefined_op, yes},
    {"is_op_built_in=no", Fact::predefined_op, no},
    {"is_sendbuf_inplace=yes", Fact::in_place, yes},
    {"is_sendbuf_inplace=no", Fact::in_place, no},
    {"is_block_regular=yes", Fact::equal_blocks, yes},
    {"is_block_regular=no", Fact::equal_blocks, no},
    {"is_node_consecutive=yes", Fact::consecutive_nodes, yes},
    {"is_node_consecutive=no", Fact::consecutive_nodes, no},
    {"is_multi_threaded=yes", {}, no},  // ranks may differ in it
    {"is_multi_threaded=no", {}, yes},
});

struct Quantity {
  std::string_view name;
  Fact at_most, below;
};

constexpr auto quantities = std::to_array<Quantity>({
    {"comm_size", Fact::ranks, Fact::ranks},
    {"comm_avg_ppn", Fact::ranks_per_node, Fact::full_ranks_per_node},
    {"avg_msg_size", Fact::bytes, Fact::bytes},
    {"total_msg_size", Fact::total_bytes, Fact::total_bytes},
    {"count", Fact::count, Fact::count},
});

std::string key_of(const JsonNode& node) { return without('\t', without(' ', node.key)); }

std::string_view subject_of(std::string_view key) { return key.substr(0, key.find_first_of("<=")); }

bool is_leaf(std::string_view key) {
  return key.starts_with("algorithm=") || key.starts_with("composition=");
}

bool is_catch_all(std::string_view key) {
  const auto is_about = [key](const Test& test) { return subject_of(test.key) == subject_of(key); };
  const bool known = std::ranges::any_of(tests, is_about) || subject_of(key) == "collective" ||
                     std::ranges::count(quantities, subject_of(key), &Quantity::name) > 0;
  return key == "any" || (known && key.substr(subject_of(key).size()) == "=any");
}

bool is_tested_at_each_call(std::string_view key) {
  return !key.starts_with("comm_") && !key.starts_with("collective") &&
         !key.starts_with("is_node_consecutive") && !key.starts_with("is_multi_threaded");
}

// What is known on the way down.
struct Path {
  std::optional<Collective> collective;
  Conditions when;
  bool unused = false;  // by UCG, so that it is only checked
  bool at_each_call = false;
};

class TreeReader {
 public:
  explicit TreeReader(RuleSet& set) : set_(set) {}

  void read(const JsonNode& tree, Path path) {
    for (const JsonNode& branch : tree.members()) {
      const std::string key = key_of(branch);
      if (is_leaf(key)) {
        if (!path.unused) add_leaf(branch, key, path);
        continue;
      }
      path.at_each_call |= is_tested_at_each_call(key);
      const Path deeper = follow(branch, key, path);
      if (branch.members().empty()) branch.fail(in_quotes(branch.key) + " leads to no algorithm");
      read(branch, deeper);
      const auto* test = std::ranges::find(tests, key, &Test::key);
      path.unused |= test != tests.end() && !test->fact && test->holds == yes;
    }
    if (path.collective && !path.unused && !ends_in_catch_all(tree))
      tree.source->add(set_, {.collective = *path.collective, .when = path.when, .implied = true},
                       tree.line);
  }

  const std::vector<std::string>& left_out() const { return left_out_; }

 private:
  static bool ends_in_catch_all(const JsonNode& tree) {
    const std::string key = key_of(tree.members().back());
    return is_leaf(key) || is_catch_all(key);
  }

  Path follow(const JsonNode& branch, std::string_view key, Path path) {
    if (is_catch_all(key)) return path;
    if (key.starts_with("collective="))
      return enter_collective(branch, key.substr(key.find('=') + 1), path);
    if (const auto* test = std::ranges::find(tests, key, &Test::key); test != tests.end()) {
      if (test->fact) path.when = path.when.with(*test->fact, test->holds);
      path.unused |= !test->fact && test->holds == no;
      return path;
    }
    const auto* quantity = std::ranges::find(quantities, subject_of(key), &Quantity::name);
    std::string_view limit = key.substr(subject_of(key).size());
    if (quantity == quantities.end() || !limit.starts_with('<'))
      branch.fail("unknown key " + in_quotes(branch.key) + " in MPICH's selection tree");
    // MPICH itself takes `<` for `<=` in a comm_size that it tests at each call.
    const bool inclusive =
        limit.starts_with("<=") || (path.at_each_call && quantity->at_most == Fact::ranks);
    limit.remove_prefix(limit.starts_with("<=") ? 2 : 1);
    const std::uint64_t number = branch.source->number({limit, branch.line}, "a limit");
    path.when = inclusive ? path.when.with(quantity->at_most, {0, number})
                          : path.when.with(quantity->below, below(number));
    return path;
  }

  Path enter_collective(const JsonNode& branch, std::string_view name, Path path) {
    const auto is_mpi = [](std::string_view each) {
      return std::ranges::count(open_mpi_collectives, each) > 0;
    };
    if (!is_mpi(name) && !(name.starts_with('i') && is_mpi(name.substr(1))))
      branch.fail("unknown collective " + in_quotes(name));
    path.collective = find_collective(name);
    path.unused |= !path.collective;
    if (!path.collective) left_out_.emplace_back(name);
    return path;
  }

  void add_leaf(const JsonNode& leaf, std::string_view key, const Path& path) {
    if (!path.collective) leaf.fail(in_quotes(leaf.key) + " is under no 'collective=...'");
    const std::string_view name = traits_of(*path.collective).name;
    const std::string_view value = key.substr(key.find('=') + 1);
    for (const char* pattern :
         {"mpir_{}_intra_", "mpir_{}_allcomm_", "mpidi_{}_intra_", "mpidi_posix_mpi_{}_"}) {
      const std::string prefix = fmt::format(fmt::runtime(pattern), name);
      if (!value.starts_with(prefix)) continue;
      const HostAlgorithm built_in{*path.collective, "nb", "auto"};
      const std::string_view theirs = value.substr(prefix.size());
      const HostAlgorithm* equivalent =
          find_host_algorithm(mpich_algorithms(*path.collective), theirs);
      // MVAPICH's own algorithms are left to the built-in choice, like the non-blocking one.
      if (theirs == "nb" || theirs.starts_with("osu_")) equivalent = &built_in;
      if (equivalent == nullptr) break;
      // MPICH asks its shared-memory layer only about communicators within a node.
      const bool posix = value.starts_with("mpidi_posix");
      Rule rule = equivalent->rule(posix ? path.when.with(Fact::nodes, exactly(1)) : path.when,
                                   "MPICH", parameter(leaf, "k"), parameter(leaf, "chunk_size"));
      const auto is_kary = [](const JsonNode& each) { return key_of(each) == "tree_type=kary"; };
      if (std::ranges::any_of(leaf.members(), is_kary)) rule.stands_for = "MPICH's k-ary tree";
      leaf.source->add(set_, std::move(rule), leaf.line);
      return;
    }
    leaf.fail(fmt::format("MPICH has no algorithm {} for {}", in_quotes(value), name));
  }

  // 0 if the leaf does not give it.
  static std::uint64_t parameter(const JsonNode& leaf, const std::string& name) {
    for (const JsonNode& member : leaf.members())
      if (const std::string key = key_of(member); key.starts_with(name + '='))
        return leaf.source->number({std::string_view(key).substr(name.size() + 1), member.line},
                                   name);
    return 0;
  }

  RuleSet& set_;
  std::vector<std::string> left_out_;
};

}  // namespace

void read_mpich_json(const JsonNode& document, RuleSet& set) {
  set.formats.emplace_back("MPICH's selection tree");
  TreeReader reader(set);
  reader.read(document, {});
  if (!reader.left_out().empty())
    set.notes.push_back(fmt::format(
        "{}: all forms of a collective follow the blocking one's tree, and neighbourhood "
        "collectives go to the host, so these trees are not used: {}",
        document.source->place(document.line), fmt::join(reader.left_out(), ", ")));
}

}  // namespace ucg
