#include "tools/tune/job_layout.hpp"

#include "mpi/launcher.h"
#include "transport/network.hpp"
#include "transport/ucp/performance.hpp"

namespace ucg::tune {
namespace {

Member this_process() {
  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool libfabric = job_settings().transport == Transport::ofi;
  Locality here = detect_locality();
  here.has_rdma = detect_rdma(libfabric);
  if (const UcpContext::Options job{false, static_cast<Rank>(ranks), ucg_ranks_on_node()};
      job.spans_nodes() && !libfabric) {
    Worker worker(job);
    here.wire = nominal_wire(worker, job.ranks_on_node);
  }
  return {here, job_settings().place_of(rank, here.place())};
}

}  // namespace

const Settings& job_settings() {
  static const Settings once = read_settings();
  return once;
}

std::vector<Member> members_of(MPI_Comm comm) {
  static const Member own = this_process();
  int ranks = 0;
  PMPI_Comm_size(comm, &ranks);
  std::vector<Member> all(ranks);
  PMPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, comm);
  return all;
}

Layout layout_of(std::span<const Member> members) {
  std::vector<Locality> processes;
  std::vector<Place> places;
  for (const Member& member : members) {
    processes.push_back(member.locality);
    places.push_back(member.place);
  }
  return Layout(places, oversubscription(processes), fabric_of(processes), wire_of(processes));
}

}  // namespace ucg::tune
