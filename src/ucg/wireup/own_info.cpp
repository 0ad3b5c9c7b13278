// The part of a PeerTable that starts this process's end of all communication, and describes it.
#include <fmt/core.h>

#include <algorithm>

#include "heap/heap.hpp"
#include "transport/ucp/performance.hpp"
#include "ucg/plugin/loader.hpp"
#include "ucg/wireup/peer_table.hpp"
#include "util/error.hpp"
#include "util/host_name.hpp"
#include "util/library.hpp"

namespace ucg {
namespace {

const HeapFile* malloc_heap() {
  auto* const find =
      function_in<decltype(ucg_malloc_heap_file)>(RTLD_DEFAULT, "ucg_malloc_heap_file");
  return find != nullptr ? find() : nullptr;
}

std::string describe_shortage() {
  return fmt::format(
      "host {} is out of shared memory, so its ranks may talk to each other more slowly, through "
      "the transport. `ipcs -l` and `ipcs -u` show the limits and what is in use\n",
      host_name());
}

}  // namespace

Network& PeerTable::start_network() {
  if (network_) return *network_;
  locality_ = detect_locality();
  const Network::Options options{.shared_memory = settings_.policy.shared_memory,
                                 .single_copy = settings_.single_copy,
                                 .libfabric = settings_.transport == Transport::ofi,
                                 .ucp = ucp_options(),
                                 .heaps = {&heap::file(), malloc_heap()}};
  return *(network_ = std::make_unique<Network>(id_, options));
}

Network& PeerTable::start_transport() {
  Network& network = start_network();
  if (network.worker() != nullptr) return network;
  network.start_transport();
  locality_.has_rdma = network.has_rdma();
  if (ucp_options().spans_nodes() && network.transport() == nullptr)
    locality_.wire = nominal_wire(*network.worker(), ranks_on_node);
  return network;
}

// Starting UCP takes longer than all else, above all where it opens network adapters.
bool PeerTable::expects_only_neighbors() const {
  return ranks_on_node >= launcher_size() && network_->arena() != nullptr &&
         settings_.layout.empty() && settings_.transport == Transport::ucp && !detects_failures_;
}

std::vector<std::byte> PeerTable::own_info(bool needs_transport) {
  PeerInfo::Facts facts{
      .launcher_rank = launcher_rank(), .usable = settings_.usable, .records = settings_.records()};
  host_name().copy(facts.host.data(), facts.host.size() - 1);
  std::string complaints;
  for (const std::string& complaint : settings_.complaints) complaints += complaint + '\n';
  if (settings_.heap && malloc_heap() == nullptr)
    complaints +=
        "UCX_BUILTIN_HEAP=y has no effect: set it in the environment of ucg_run, or preload "
        "libucg_heap.so\n";
  std::vector<std::byte> address;
  std::string provider;
  try {
    check_simulated_layout();
    builtin_module();
    const Network& network = start_network();
    if (needs_transport || !expects_only_neighbors()) start_transport();
    address = network.packed_address();
    if (const LoadedTransport* transport = network.transport()) provider = transport->provider();
    if (network.lacks_shared_memory()) complaints += describe_shortage();
    facts.locality = locality_;
    facts.has_transport = network.worker() != nullptr;
  } catch (const std::runtime_error& error) {
    complaints += error.what();
    facts.usable = 0;
  }
  return PeerInfo{facts, address, shared_settings(settings_, provider), complaints}.pack();
}

void PeerTable::check_simulated_layout() const {
  const std::size_t places = settings_.layout.size();
  if (places == 0 || !launcher_ || places == launcher_->size) return;
  const auto setting =
      std::ranges::find(settings_.listing, "UCX_BUILTIN_LAYOUT", &Setting::variable);
  throw Error(UCS_ERR_INVALID_PARAM,
              fmt::format("{}={:.200} places {} ranks, but the job has {}", setting->variable,
                          setting->value, places, launcher_->size));
}

}  // namespace ucg
