#include "ucg/wireup/peer_table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <type_traits>

#include "heap/heap.hpp"
#include "transport/shm/mappings.hpp"
#include "transport/ucp/performance.hpp"
#include "ucg/plugin/loader.hpp"
#include "util/error.hpp"
#include "util/host_name.hpp"
#include "util/library.hpp"
#include "util/random_id.hpp"

namespace ucg {
namespace {

static_assert(std::has_unique_object_representations_v<GroupHeader>, "padding would be sent");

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

PeerTable::PeerTable(const Settings& settings, bool detects_failures)
    : settings_(settings), detects_failures_(detects_failures), id_(random_id()) {}

void PeerTable::place_in_job(Rank launcher_rank, Rank launcher_size) {
  if (!launcher_) launcher_ = Launcher{launcher_rank, launcher_size};
}

Network& PeerTable::start_network() {
  if (network_) return *network_;
  locality_ = detect_locality();
  const Network::Options options{
      .shared_memory = settings_.policy.shared_memory,
      .single_copy = settings_.single_copy,
      .libfabric = settings_.transport == Transport::ofi,
      .ucp = {detects_failures_, launcher_ ? launcher_->size : 0, ranks_on_node},
      .heaps = {&heap::file(), malloc_heap()}};
  // A child that the program forks meanwhile looks like an intruder too, so this tries again.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const SegmentGuard guard;
    auto network = std::make_unique<Network>(id_, options);
    if (!guard.restrict_to_owner()) continue;
    locality_.has_rdma = network->has_rdma();
    if (options.ucp.spans_nodes() && !options.libfabric)
      locality_.wire = nominal_wire(network->worker(), ranks_on_node);
    return *(network_ = std::move(network));
  }
  throw Error(UCS_ERR_SHMEM_SEGMENT, "another process keeps attaching UCG's shared memory");
}

const std::vector<std::byte>& PeerTable::own_info() {
  if (!own_info_.empty()) return own_info_;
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
    address = start_network().packed_address();
    if (const LoadedTransport* transport = network_->transport()) provider = transport->provider();
    if (network_->lacks_shared_memory()) complaints += describe_shortage();
    facts.locality = locality_;
  } catch (const std::runtime_error& error) {
    complaints += error.what();
    facts.usable = 0;
  }
  own_info_ = PeerInfo{facts, address, shared_settings(settings_, provider), complaints}.pack();
  return own_info_;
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

GroupHeader PeerTable::new_header(const Hints& hints) {
  return {.process = id_,
          .serial = headers_made_++,
          .exchanges = {largest_exchange_, latest_exchange_},
          .info_bytes = static_cast<std::uint32_t>(own_info().size()),
          .hints = hints};
}

bool PeerTable::know_each_other(std::span<const GroupHeader> headers) {
  return std::ranges::any_of(headers.front().exchanges, [headers](const ExchangeId& exchange) {
    return exchange != ExchangeId{} &&
           std::ranges::all_of(headers, [&exchange](const GroupHeader& header) {
             return std::ranges::find(header.exchanges, exchange) != header.exchanges.end();
           });
  });
}

void PeerTable::add_peers(std::span<const GroupHeader> headers, std::span<const PeerInfo> infos) {
  if (const std::string text = describe_different_settings(infos, settings_); !text.empty())
    throw Error(UCS_ERR_INVALID_PARAM, text);
  check_placement(infos);

  const Place own_place = place_of(PeerInfo::unpack(own_info_).facts);
  for (std::size_t rank = 0; rank < infos.size(); ++rank)
    add(headers[rank].process, infos[rank], own_place);
  latest_exchange_ = {headers.front().process, headers.front().serial};
  if (headers.size() >= largest_exchange_size_) {
    largest_exchange_ = latest_exchange_;
    largest_exchange_size_ = headers.size();
  }
}

void PeerTable::check_placement(std::span<const PeerInfo> infos) const {
  const LoadedTransport* transport = network_->transport();
  const bool spans_hosts = transport == nullptr || transport->reaches_other_hosts();
  const auto host_of = [infos](std::size_t rank) { return infos[rank].facts.locality.host; };
  std::unordered_map<std::uint64_t, std::size_t> first_on_node;
  for (std::size_t rank = 0; rank < infos.size(); ++rank) {
    const std::size_t first =
        first_on_node.try_emplace(place_of(infos[rank].facts).node, rank).first->second;
    if (host_of(first) != host_of(rank))
      throw Error(
          UCS_ERR_INVALID_PARAM,
          fmt::format("UCX_BUILTIN_LAYOUT puts ranks {} and {} on one node, but they run on "
                      "different hosts",
                      first, rank));
    if (!spans_hosts && host_of(rank) != host_of(0))
      throw Error(UCS_ERR_INVALID_PARAM,
                  fmt::format("libfabric's provider {} works within one host, but ranks 0 and {} "
                              "run on different hosts. Choose another with FI_PROVIDER",
                              transport->provider(), rank));
  }
}

void PeerTable::add(ProcessId id, const PeerInfo& info, const Place& own_place) {
  Process& process = processes_[id];
  if (process.link) return;
  process.locality = info.facts.locality;
  process.place = place_of(info.facts);
  process.host = &*hosts_.emplace(info.facts.host.data()).first;
  process.launcher_rank = info.facts.launcher_rank;
  process.records = info.facts.records != 0;
  if (id == id_) return;
  Distance distance = Distance::other_machine;
  if (process.locality.machine == locality_.machine) {
    const bool shares = settings_.policy.shared_memory && process.place.node == own_place.node;
    distance = shares ? Distance::same_node : Distance::same_machine;
  }
  process.link.emplace(*network_, info.address, distance);
}

Link* PeerTable::link_to(ProcessId id) {
  const auto found = processes_.find(id);
  if (found == processes_.end()) return nullptr;
  std::optional<Link>& link = found->second.link;
  return link ? &*link : nullptr;
}

Rank PeerTable::launcher_rank_of(ProcessId id) const {
  const auto found = processes_.find(id);
  return found != processes_.end() ? found->second.launcher_rank : launcher_rank();
}

std::string PeerTable::describe(ProcessId id) {
  const Link* link = link_to(id);
  if (link == nullptr && id != id_) return "a rank of another job";
  return fmt::format("world rank {} (host {}, pid {})", launcher_rank_of(id),
                     link != nullptr ? *processes_.at(id).host : host_name(),
                     link != nullptr ? link->pid() : getpid());
}

std::vector<std::string> PeerTable::hosts_by_launcher_rank() const {
  std::vector<std::string> hosts(std::max(launcher_size(), launcher_rank() + 1), host_name());
  for (const auto& [id, process] : processes_)
    if (process.launcher_rank < hosts.size()) hosts[process.launcher_rank] = *process.host;
  return hosts;
}

bool PeerTable::comes_before(ProcessId one, ProcessId other) const {
  return std::pair(launcher_rank_of(one), one) < std::pair(launcher_rank_of(other), other);
}

ProcessId PeerTable::first_process_but(ProcessId excluded) const {
  ProcessId first = id_;
  for (const auto& [id, process] : processes_)
    if (id != excluded && comes_before(id, first)) first = id;
  return first;
}

bool PeerTable::all_record(std::span<const ProcessId> ids) const {
  return std::ranges::all_of(ids, [this](ProcessId id) { return processes_.at(id).records; });
}

void PeerTable::release_all_but(const std::unordered_set<ProcessId>& needed) {
  for (auto next = processes_.begin(); next != processes_.end();) {
    const auto process = next++;
    std::optional<Link>& link = process->second.link;
    if (!link || needed.contains(process->first)) continue;
    if (link->peer_has_left()) {
      link->release();
      processes_.erase(process);
    } else {
      link->unmap_pages();
    }
  }
}

void PeerTable::disconnect() {
  for (auto& [id, process] : processes_)
    if (process.link && process.link->is_in_use()) process.link->disconnect();
}

Link::DisconnectState PeerTable::disconnect_state() {
  Link::DisconnectState worst = Link::DisconnectState::done;
  for (auto& [id, process] : processes_)
    if (process.link) worst = std::max(worst, process.link->disconnect_state());
  return worst;
}

void PeerTable::close() {
  for (auto& [id, process] : processes_)
    if (process.link) process.link->close_guarded_endpoint();
  // UCX and libfabric crash if they are closed while they are copying for an abandoned transfer.
  // libfabric may do such work and report none.
  for (int idle_polls = 0; network_ && idle_polls < 64;)
    idle_polls = network_->poll_all() ? 0 : idle_polls + 1;
}

Place PeerTable::place_of(const PeerInfo::Facts& facts) const {
  return settings_.place_of(facts.launcher_rank, facts.locality.place());
}

Members PeerTable::members(std::span<const ProcessId> ids, Rank rank) {
  std::vector<Link*> links;
  std::vector<Place> places;
  std::vector<Locality> locality;
  for (const ProcessId id : ids) {
    Process& process = processes_.at(id);
    links.push_back(process.link ? &*process.link : nullptr);
    places.push_back(process.place);
    locality.push_back(process.locality);
  }
  const std::uint32_t turns = oversubscription(locality);
  oversubscribed_ |= turns > 1;
  if (Arena* arena = network_->arena()) arena->oversubscribed = oversubscribed_;
  return {rank, Layout(places, turns, fabric_of(locality), wire_of(locality)), std::move(links),
          network_.get(), cache_share(locality, locality[rank])};
}

}  // namespace ucg
