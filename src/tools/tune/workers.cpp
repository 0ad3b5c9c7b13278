#include "tools/tune/workers.hpp"

#include <algorithm>
#include <thread>

#include "algorithms/composition.hpp"
#include "tools/tune/benchmark.hpp"
#include "tools/tune/calibrate.hpp"
#include "tools/tune/guidelines.hpp"
#include "tools/tune/host.hpp"

namespace ucg::tune {
namespace {

// A rank that only waits must leave its CPU and the memory bus to those that are being timed.
void sleep_until_done(MPI_Request& request) {
  for (int done = 0; PMPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void share(void* data, std::size_t bytes) {
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Ibcast(data, static_cast<int>(bytes), MPI_BYTE, 0, MPI_COMM_WORLD, &request);
  sleep_until_done(request);
}

std::vector<std::string> contenders(Collective collective, const Options& options) {
  if (options.calibrate) return calibration_contenders(collective);
  if (options.guidelines) return guideline_contenders(collective);
  std::vector<std::string> names;
  if (options.for_host) {
    names = host::algorithms(collective, options.assume_commutative);
  } else {
    for (const Algorithm& algorithm : algorithms_of(collective))
      if (composition_of(algorithm) == nullptr) names.emplace_back(algorithm.name);
    names.emplace_back("host");
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      if (composition_of(algorithm) != nullptr) continue;
      for (const std::uint32_t radix : {2, 3, 4, 8, 16})
        names.push_back(spelling_of(Preference{.algorithm = &algorithm, .radix = radix}));
      for (const std::uint64_t kibibytes : {8, 32, 128, 512})
        if (algorithm.segmentable)
          names.push_back(
              spelling_of(Preference{.algorithm = &algorithm, .segment = kibibytes << 10U}));
    }
  }
  names.insert(names.begin(), baseline);
  return names;
}

}  // namespace

Workers::Workers(const perf::Job& job, const Options& options)
    : job_(job),
      options_(options),
      members_(members_of(MPI_COMM_WORLD)),
      nodes_(tune::layout_of(members_).nodes()) {
  allocation_.ranks_per_node = nodes_.largest();
  for (std::uint32_t node = 0; node < nodes_.units(); ++node)
    full_nodes_.push_back(nodes_.members(node).size() == nodes_.largest() ? allocation_.nodes++
                                                                          : UINT32_MAX);
  node_ = full_nodes_[nodes_.unit_of(job.rank())];
  job_rank_ = nodes_.index_of(job.rank());
  for (const Collective collective : options.collectives)
    algorithms_[collective] = contenders(collective, options);
}

Layout Workers::layout_of(Shape shape) const {
  std::vector<Member> team;
  for (Rank rank = 0; rank < members_.size(); ++rank)
    if (full_nodes_[nodes_.unit_of(rank)] < shape.nodes &&
        nodes_.index_of(rank) < shape.ranks_per_node)
      team.push_back(members_[rank]);
  return tune::layout_of(team);
}

bool Workers::takes_part(Rank rank, const Assignment& assignment) const {
  const std::uint32_t node = full_nodes_[nodes_.unit_of(rank)];
  const auto [nodes, ranks_per_node] = assignment.point.shape;
  return node >= assignment.first_node && node - assignment.first_node < nodes &&
         nodes_.index_of(rank) < ranks_per_node;
}

std::vector<Timing> Workers::run(const Assignment& assignment, std::span<const Assignment> round,
                                 MPI_Comm team, double seconds) const {
  std::vector<Locality> busy;
  for (Rank rank = 0; rank < members_.size(); ++rank)
    if (std::ranges::any_of(round, [&](const Assignment& it) { return takes_part(rank, it); }))
      busy.push_back(members_[rank].locality);
  const std::vector<std::string>& all = algorithms(assignment.collective);
  Benchmark benchmark{assignment.collective,
                      assignment.point.bytes,
                      all,
                      options_.for_host,
                      options_.batches,
                      seconds,
                      options_.calibrate ? 0 : 1.0 / oversubscription(busy)};
  if (assignment.challenger == 0) return run_benchmark(benchmark, team);

  benchmark.algorithms = {baseline, all[assignment.challenger]};
  const std::vector<Timing> pair = run_benchmark(benchmark, team);
  std::vector<Timing> timings(all.size());
  timings.front() = pair.front();
  timings[assignment.challenger] = pair.back();
  return timings;
}

// The other ranks come here from `serve`, and get their arguments from rank 0.
std::vector<std::vector<Timing>> Workers::measure(std::vector<Assignment> round, double seconds) {
  std::pair order(round.size(), seconds);
  share(&order, sizeof order);
  if (order.first == 0) return {};
  round.resize(order.first);
  PMPI_Bcast(round.data(), static_cast<int>(round.size() * sizeof(Assignment)), MPI_BYTE, 0,
             MPI_COMM_WORLD);

  const auto mine = std::ranges::find_if(
      round, [this](const Assignment& each) { return takes_part(job_.rank(), each); });
  perf::Communicator team;
  PMPI_Comm_split(MPI_COMM_WORLD,
                  mine != round.end() ? static_cast<int>(mine - round.begin()) : MPI_UNDEFINED, 0,
                  team.put());

  std::vector<std::vector<Timing>> results;
  std::vector<MPI_Request> sums(round.size());
  results.reserve(round.size());
  for (const Assignment& each : round) results.emplace_back(algorithms(each.collective).size());
  if (mine != round.end()) {
    std::vector<Timing> timings = run(*mine, round, team.get(), order.second);
    if (node_ == mine->first_node && job_rank_ == 0)
      results[mine - round.begin()] = std::move(timings);
  }
  // One rank of each team speaks for it, and the rest add zeros.
  for (std::size_t i = 0; i < round.size(); ++i)
    PMPI_Iallreduce(MPI_IN_PLACE, results[i].data(), static_cast<int>(2 * results[i].size()),
                    MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &sums[i]);
  std::ranges::for_each(sums, sleep_until_done);
  return results;
}

void Workers::serve() {
  while (!measure({}, 0).empty()) {
  }
}

}  // namespace ucg::tune
