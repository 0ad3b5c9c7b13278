// Tuning MPICH's selection tree. A file replaces the whole tree, so ours is the library's own with
// branches grafted on.
#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "tools/tune/control_variable.hpp"
#include "tools/tune/host.hpp"
#include "util/text.hpp"

namespace ucg::tune::host {
namespace {

using Json = nlohmann::ordered_json;
using enum Collective;

// MPICH checks a forced algorithm's needs, but not a leaf's.
struct Guard {
  const char* test = nullptr;
  const char* otherwise = nullptr;
  bool test_forbids = false;
};

constexpr Guard power_of_two{"comm_size=pow2", "comm_size=any"};
constexpr Guard has_nodes{"comm_hierarchy=parent", "comm_hierarchy=any"};
constexpr Guard enough_elements{"count<pow2", "count=any", true};
constexpr Guard out_of_place{"is_sendbuf_inplace=no", "is_sendbuf_inplace=yes"};

struct Leaf {
  Collective collective;
  std::string_view algorithm;
  Guard guard{};
  const char* parameter = nullptr;  // as it is when the algorithm is forced
};

constexpr auto leaves = std::to_array<Leaf>({
    {barrier, "smp", has_nodes},
    {barrier, "dissemination"},
    {barrier, "k_dissemination", {}, "k=2"},
    {bcast, "binomial"},
    {bcast, "smp", has_nodes},
    {bcast, "scatter_recursive_doubling_allgather", power_of_two},
    {bcast, "scatter_ring_allgather"},
    {allreduce, "smp", has_nodes},
    {allreduce, "recursive_doubling"},
    {allreduce, "reduce_scatter_allgather", enough_elements},
    {allreduce, "ring"},
    {reduce, "binomial"},
    {reduce, "smp", has_nodes},
    {reduce, "reduce_scatter_gather", enough_elements},
    {allgather, "brucks"},
    {allgather, "recursive_doubling", power_of_two},
    {allgather, "ring"},
    {alltoall, "brucks", out_of_place},
    {alltoall, "pairwise", out_of_place},
    {alltoall, "scattered", out_of_place},
    {reduce_scatter, "pairwise"},
    {reduce_scatter, "recursive_doubling"},
    {reduce_scatter, "recursive_halving"},
});

ControlVariable variable_of(Collective collective) {
  return ControlVariable(
      fmt::format("MPIR_CVAR_{}_INTRA_ALGORITHM", in_upper_case(traits_of(collective).name)));
}

// The values differ by version, and only the description's order tells them: "name - what it is".
std::optional<int> value_of(const ControlVariable& variable, std::string_view algorithm) {
  const std::string& text = variable.description();
  std::smatch found;
  if (!std::regex_search(text, found, std::regex(fmt::format("[^_]{} +- ", algorithm))))
    return std::nullopt;
  const std::regex entry(" - ");
  return std::distance(std::sregex_iterator(text.begin(), found[0].first, entry), {});
}

// It is a string in the library, but under no exported name.
Json own_tree() {
  const std::string library = mpi::library_path();
  std::ifstream file(library, std::ios::binary);
  for (std::string text; std::getline(file, text, '\0');)
    if (const std::size_t start = text.find("{\"collective=");
        start != std::string::npos && text.find("algorithm=MPIR_Iallreduce") != std::string::npos)
      return Json::parse(text.substr(start));
  throw std::runtime_error(
      fmt::format("found no selection tree in {} to add the rules to", library));
}

Json guarded(Guard guard, const Json& allowed, const Json& usual) {
  if (guard.test == nullptr) return allowed;
  return {{guard.test, guard.test_forbids ? usual : allowed},
          {guard.otherwise, guard.test_forbids ? allowed : usual}};
}

Json choice_of(Collective collective, const std::string& algorithm, const Json& usual) {
  if (algorithm == baseline) return usual;
  const auto* leaf = std::ranges::find_if(leaves, [&](const Leaf& each) {
    return each.collective == collective && each.algorithm == algorithm;
  });
  if (leaf == leaves.end()) throw std::runtime_error("MPICH has no algorithm " + algorithm);
  Json parameters = Json::object();
  if (leaf->parameter != nullptr) parameters[leaf->parameter] = Json::object();
  const Json own = {{fmt::format("algorithm=MPIR_{}_intra_{}",
                                 capitalised(traits_of(collective).name), algorithm),
                     parameters}};
  return guarded(leaf->guard, own, usual);
}

Json branch_of(const Finding& finding, const Json& usual) {
  const Collective collective = finding.collective;
  if (finding.stretches.size() == 1)
    return choice_of(collective, finding.stretches.front().algorithm, usual);
  const bool in_all = collective == allgather || collective == reduce_scatter;
  const std::string size = in_all ? "total_msg_size" : "avg_msg_size";
  Json sizes;
  for (const auto& [bytes, algorithm, gain] : finding.stretches) {
    const std::string key =
        bytes.most == unbounded
            ? size + "=any"
            : fmt::format("{}<={}", size, bytes.most * (in_all ? finding.shape.ranks() : 1));
    sizes[key] = choice_of(collective, algorithm, usual);
  }
  if (collective == reduce_scatter)
    return guarded({"is_commutative=yes", "is_commutative=no"}, sizes, usual);
  if (traits_of(collective).reduces)
    return guarded({"is_op_built_in=yes", "is_op_built_in=no"}, sizes, usual);
  return sizes;
}

}  // namespace

const char* const name = "mpich";
const bool knows_only_ranks = false;
const char* const rules_variable = "MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE";

Variables needed_variables() { return {{"MPIR_CVAR_DEVICE_COLLECTIVES", "none"}}; }

std::vector<std::string> algorithms(Collective collective, bool /*assume_commutative*/) {
  const ControlVariable variable = variable_of(collective);
  std::vector<std::string> names;
  for (const Leaf& leaf : leaves)
    if (leaf.collective == collective && value_of(variable, leaf.algorithm))
      names.emplace_back(leaf.algorithm);
  return names;
}

void force(Collective collective, const std::string& algorithm) {
  const ControlVariable variable = variable_of(collective);
  variable.write(value_of(variable, algorithm).value_or(0));
}

std::string rules_file(const std::vector<Finding>& findings) {
  Json tree = own_tree();
  std::map<Collective, std::map<std::uint32_t, std::vector<const Finding*>>> by_ranks_per_node;
  for (const Finding& finding : findings)
    by_ranks_per_node[finding.collective][finding.shape.ranks_per_node].push_back(&finding);

  for (const auto& [collective, groups] : by_ranks_per_node) {
    Json& intra =
        tree.at(fmt::format("collective={}", traits_of(collective).name)).at("comm_type=intra");
    const Json usual = std::exchange(intra, {});
    for (const auto& [ranks_per_node, shapes] : groups) {
      Json& by_ranks = intra[fmt::format("comm_avg_ppn<={}", ranks_per_node)];
      for (const Finding* finding : shapes)
        by_ranks[fmt::format("comm_size<={}", finding->shape.ranks())] = branch_of(*finding, usual);
      by_ranks["comm_size=any"] = usual;
    }
    intra["comm_size=any"] = usual;
  }
  return tree.dump(1) + '\n';
}

}  // namespace ucg::tune::host
