// Tuning Open MPI's coll/tuned.
#include <fmt/core.h>

#include "select/rules/host_algorithms.hpp"
#include "select/rules/open_mpi.hpp"
#include "tools/tune/control_variable.hpp"
#include "tools/tune/host.hpp"

namespace ucg::tune::host {
namespace {

// Of the reductions. Open MPI follows a rule whatever the op.
constexpr auto right_for_any_op = std::to_array<std::string_view>(
    {"basic_linear", "nonoverlapping", "recursive_doubling", "rabenseifner", "linear",
     "in-order_binary", "non-overlapping", "butterfly"});

ControlVariable variable_of(Collective collective) {
  return ControlVariable(fmt::format("coll_tuned_{}_algorithm", traits_of(collective).name));
}

int id_of(Collective collective, const std::string& algorithm) {
  if (algorithm == baseline) return 0;
  const HostAlgorithm* equivalent = find_host_algorithm(open_mpi_algorithms(collective), algorithm);
  if (equivalent == nullptr) throw std::runtime_error("Open MPI has no algorithm " + algorithm);
  return static_cast<int>(equivalent - open_mpi_algorithms(collective).data() + 1);
}

std::string block_of(const Finding& finding, Rank fewest) {
  const bool in_all = open_mpi_size(finding.collective) == Fact::total_bytes;
  std::string text =
      fmt::format("{} # ranks, measured on {}\n{} # rules: bytes, algorithm, fan-out, segment\n",
                  fewest, finding.shape.ranks(), finding.stretches.size());
  for (const auto& [bytes, algorithm, gain] : finding.stretches) {
    const std::uint64_t from =
        in_all && bytes.least > 0 ? (bytes.least - 1) * finding.shape.ranks() + 1 : bytes.least;
    // With no rule, a forced chain has four strands and a forced k-nomial tree the radix 4.
    const int fan = algorithm == "chain" || algorithm == "knomial" ? 4 : 0;
    text += fmt::format("{} {} {} 0 # {}\n", from, id_of(finding.collective, algorithm), fan,
                        algorithm);
  }
  return text;
}

}  // namespace

const char* const name = "openmpi";
const bool knows_only_ranks = true;
const char* const rules_variable = "OMPI_MCA_coll_tuned_dynamic_rules_filename";

Variables needed_variables() {
  // The priority puts it above han, which version 5 prefers across hosts, and below UCG.
  return {{"OMPI_MCA_coll_tuned_use_dynamic_rules", "1"}, {"OMPI_MCA_coll_tuned_priority", "50"}};
}

std::vector<std::string> algorithms(Collective collective, bool assume_commutative) {
  int count = 0;  // its first value stands for no algorithm
  int length = 0;
  PMPI_T_enum_get_info(variable_of(collective).values(), &count, nullptr, &length);
  std::vector<std::string> names;
  for (const HostAlgorithm& equivalent : open_mpi_algorithms(collective)) {
    const bool safe = assume_commutative || !traits_of(collective).reduces ||
                      std::ranges::count(right_for_any_op, equivalent.theirs) > 0;
    if (--count > 0 && safe && equivalent.theirs != "two_proc")
      names.emplace_back(equivalent.theirs);
  }
  return names;
}

void force(Collective collective, const std::string& algorithm) {
  variable_of(collective).write(id_of(collective, algorithm));
}

std::string rules_file(const std::vector<Finding>& findings) {
  std::map<Collective, std::vector<const Finding*>> by_collective;
  for (const Finding& finding : findings) by_collective[finding.collective].push_back(&finding);
  std::string text = fmt::format("# Written by ucg_tune\n{} # collectives\n", by_collective.size());
  for (const auto& [collective, shapes] : by_collective) {
    const std::string_view title = traits_of(collective).name;
    text +=
        fmt::format("\n{} # {}\n{} # communicator sizes\n",
                    std::ranges::find(open_mpi_collectives, title) - open_mpi_collectives.begin(),
                    title, shapes.size() + 1);
    Rank fewest = 1;
    for (const Finding* finding : shapes)
      text += block_of(*finding, std::exchange(fewest, finding->shape.ranks() + 1));
    text += fmt::format("{} # ranks, beyond the allocation\n1\n0 0 0 0\n", fewest);
  }
  return text;
}

}  // namespace ucg::tune::host
