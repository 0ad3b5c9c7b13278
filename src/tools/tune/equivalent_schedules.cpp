#include "tools/tune/equivalent_schedules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tools/tune/job_layout.hpp"

namespace ucg::tune {
namespace {

std::uint64_t hash_of(const Choice& choice, const Layout& layout, Rank rank, std::uint64_t bytes) {
  std::string text = fmt::format("{} {}", rank, choice.segment < bytes ? choice.segment : 0);
  for (const Rank root : {Rank{0}, layout.size() - 1}) {
    const Schedule schedule =
        build_schedule(*choice.algorithm, {layout, rank, root, false, choice.parameters});
    text += fmt::format(" {}", schedule.blocks);
    for (const Round& round : schedule.rounds) text += fmt::format(" {}", round.end);
    for (const Step& step : schedule.steps) {
      text += fmt::format(";{} {}", static_cast<int>(step.action), step.peer);
      for (const auto& [buffer, first, count] : {step.target, step.left, step.right})
        text += fmt::format(" {} {} {}", static_cast<int>(buffer), first, count);
    }
  }
  return std::hash<std::string>{}(text);
}

}  // namespace

std::vector<std::size_t> first_equivalents(const Benchmark& benchmark,
                                           const std::vector<std::string>& algorithms,
                                           MPI_Comm comm) {
  std::vector<std::size_t> firsts(algorithms.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  if (benchmark.of_host) return firsts;

  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  const Layout layout = layout_of(members_of(comm));
  const Call call{benchmark.collective, benchmark.bytes,
                  traits_of(benchmark.collective).reduces ? element_bytes : 1};
  std::vector<std::uint64_t> hashes;  // 0 for one that must stand alone
  for (const std::string& name : algorithms) {
    const Preference hint = parse_hint(benchmark.collective, name).value_or(Preference{});
    const Choice choice = choose(job_settings().policy, hint, layout, call);
    const bool runs =
        choice.algorithm != nullptr && (name == baseline || choice.algorithm == hint.algorithm);
    hashes.push_back(runs ? hash_of(choice, layout, rank, benchmark.bytes) : 0);
  }
  PMPI_Allreduce(MPI_IN_PLACE, hashes.data(), static_cast<int>(hashes.size()), MPI_UINT64_T,
                 MPI_BXOR, comm);
  for (std::size_t& first : firsts)
    if (hashes[first] != 0) first = std::ranges::find(hashes, hashes[first]) - hashes.begin();
  return firsts;
}

}  // namespace ucg::tune
