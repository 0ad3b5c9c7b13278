// Rules from text, and what they then choose.
#pragma once

#include <gtest/gtest.h>

#include "../algorithms/layouts.hpp"
#include "select/rules/audit.hpp"
#include "select/rules/formats.hpp"

namespace ucg::test {

inline RuleSet read(std::string_view text) {
  RuleSet set;
  read_rules(Source("file", text), set);
  return set;
}

// The message that refuses the text, or nothing.
inline std::string refusal(std::string_view text) {
  try {
    read(text);
  } catch (const RulesError& error) {
    return error.what();
  }
  return {};
}

inline Policy policy_of(std::string_view text) {
  RuleSet set = read(text);
  return {.rules = std::make_shared<std::vector<Rule>>(std::move(set.rules)),
          .mockup_limits = set.limits};
}

// What the winning rule says; "auto" if there is none.
inline std::string says(const RuleSet& set, const Layout& layout, const Call& call) {
  const Rule* rule = find_rule(set.rules, layout, call);
  return rule != nullptr ? std::string(name_of(rule->choice)) : "auto";
}

// The rules, without their lines.
inline std::string meaning(const RuleSet& set) {
  std::string text = std::to_string(set.limits.messages) + ' ' + std::to_string(set.limits.ints);
  for (const Rule& rule : set.rules)
    text.append("\n")
        .append(traits_of(rule.collective).name)
        .append(": " + describe(rule.when) + ": " + describe_choice(rule));
  return text;
}

inline constexpr std::string_view own_rules = R"({
  "version": 1,
  "rules": [
    {"collective": "allreduce", "commutative": false, "algorithm": "recursive_doubling"},
    {"collective": "allreduce", "nodes": 2, "ranks_per_node": 4, "algorithm": 4},
    {"collective": "allreduce", "nodes": {"min": 3}, "algorithm": "host"},
    {"collective": "bcast", "bytes": {"min": 100, "max": "4K"}, "algorithm": "knomial", "radix": 3,
     "segment": "1 KiB", "note": "a # and a // in a string are text"},
    {"collective": "bcast", "ranks": {"max": 4}, "bytes": {"min": "1m"}, "algorithm": "host"}
  ]
})";

inline constexpr std::string_view classic_rules = R"(rule-file-version-2
3 # collectives
2 2 # allreduce, two blocks
4 2
0 3 0 0
0x400 4 0 0 8
16 1
010 6 0 0
3 1 # alltoall
1 2
800 3 0 0
8000 4 0 0 64
7 1 1 1 # bcast
0 3 0 2048
)";

inline constexpr std::string_view open_mpi_json =
    R"({"rule_file_version": 3, "module": "tuned", "collectives": {
  "reducescatter": [
    {"comm_size_min": 4, "comm_size_max": 8, "comm_rank_distribution": "single-node",
     "rules": [{"msg_size_min": 100, "msg_size_max": 199, "alg": "ring",},]},
    {"rules": [{"msg_size_max": "inf", "alg": 2}]}],
  "reduce": [{"comm_rank_distribution": "one-per-node", "rules": [{"alg": "knomial", "faninout": 5}]}]
}})";

inline constexpr std::string_view mpich_tree = R"({
  "collective=allreduce": {
    "comm_type=inter": {"algorithm=MPIR_Allreduce_inter_reduce_exchange_bcast": {}},
    "comm_type=intra": {
      "comm_size<4": {"algorithm=MPIR_Allreduce_intra_ring": {}},
      "comm_avg_ppn < 2": {"avg_msg_size<=64": {"algorithm=MPIR_Allreduce_intra_tree": {"k=4": {}}}},
      "is_op_built_in=no": {"algorithm=MPIR_Allreduce_intra_recursive_doubling": {}},
      "count<pow2": {"algorithm=MPIR_Allreduce_intra_smp": {}},
      "comm_size<8": {"algorithm=MPIR_Allreduce_intra_reduce_scatter_allgather": {}},
      "any": {"algorithm=MPIR_Allreduce_intra_recexch": {"k=3": {}, "single_phase_recv=0": {}}}}},
  "collective=allgather": {"comm_type=intra": {
    "total_msg_size<800": {"algorithm=MPIR_Allgather_intra_brucks": {}},
    "total_msg_size=any": {"algorithm=MPIR_Allgather_intra_ring": {}}}},
  "collective=iallreduce": {"comm_type=intra": {"algorithm=MPIR_Iallreduce_intra_sched_auto": {}}}
})";

inline constexpr std::string_view profile = R"(# a profile
MPI_Reduce_scatter_block
6 processes
2
7 reducescatterblock_as_allreduce
9 reducescatterblock_as_reducescatterblock_circulant
2
0 64 7
100 200 9 and a remark
)";

inline constexpr std::string_view config = "size_msg_buffer_bytes 800\nsize_int_buffer_bytes 64\n";

inline constexpr std::array every_format = {own_rules,  classic_rules, open_mpi_json,
                                            mpich_tree, profile,       config};

}  // namespace ucg::test
