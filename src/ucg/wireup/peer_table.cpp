#include "ucg/wireup/peer_table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <type_traits>

#include "util/error.hpp"
#include "util/host_name.hpp"
#include "util/random_id.hpp"

namespace ucg {

static_assert(std::has_unique_object_representations_v<GroupHeader>, "padding would be sent");

PeerTable::PeerTable(const Settings& settings, bool detects_failures)
    : settings_(settings), detects_failures_(detects_failures), id_(random_id()) {}

void PeerTable::place_in_job(Rank launcher_rank, Rank launcher_size) {
  if (!launcher_) launcher_ = Launcher{launcher_rank, launcher_size};
}

GroupHeader PeerTable::new_header(const Hints& hints, std::size_t info_bytes) {
  return {.process = id_,
          .serial = headers_made_++,
          .exchanges = {largest_exchange_, latest_exchange_},
          .info_bytes = static_cast<std::uint32_t>(info_bytes),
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

void PeerTable::add_peers(std::span<const ProcessId> ids, std::span<const PeerInfo> infos) {
  if (const std::string text = describe_different_settings(infos, settings_); !text.empty())
    throw Error(UCS_ERR_INVALID_PARAM, text);
  check_placement(infos);

  const auto is_news = [this](ProcessId id, const Facts& facts) {
    const Facts* known = facts_of(id);
    return known == nullptr || known->has_transport < facts.has_transport;
  };
  std::vector<ProcessId> new_ids;
  std::vector<PeerInfo> new_infos;
  for (std::size_t rank = 0; rank < ids.size() && !are_many(new_ids.size()); ++rank) {
    if (!is_news(ids[rank], infos[rank].facts)) continue;
    new_ids.push_back(ids[rank]);
    new_infos.push_back(infos[rank]);
  }
  // A table to be shared has them all, since neighbours may know different ones already.
  const bool is_shared = are_many(new_ids.size());
  const Directory directory = is_shared ? std::make_shared<PeerDirectory>(ids, infos)
                                        : std::make_shared<PeerDirectory>(new_ids, new_infos);
  for (const PeerDirectory::Entry& entry : directory->entries()) {
    if (!is_news(entry.id, entry.facts)) continue;
    if (!is_shared || distance_to(entry.facts) != Distance::other_machine ||
        processes_.contains(entry.id))
      add(directory, entry);
    else
      ++network_->credit_pool().peers;  // in its link's stead
  }
  if (!is_shared) return;
  directories_.push_front(directory);
  share(directory->table(), ids);
}

bool PeerTable::offer_channels(std::span<const ProcessId> ids) {
  return std::ranges::all_of(ids, [this](ProcessId id) {
    Link* link = link_to(id);
    const Neighbor* neighbor = link != nullptr ? link->greet() : nullptr;
    return id == id_ || (neighbor != nullptr && neighbor->offers_channel());
  });
}

void PeerTable::note_exchange(std::span<const GroupHeader> headers) {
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

void PeerTable::add(const Directory& directory, const PeerDirectory::Entry& entry) {
  Process& process = processes_[entry.id];
  if (process.link)
    process.link->update_address(directory->address_of(entry));
  else if (entry.id != id_)
    process.link.emplace(*network_, directory->address_of(entry), distance_to(entry.facts));
  process.directory = directory;
  process.facts = &entry.facts;
}

Distance PeerTable::distance_to(const Facts& facts) const {
  if (facts.locality.machine != locality_.machine) return Distance::other_machine;
  const bool shares = settings_.policy.shared_memory &&
                      place_of(facts).node == place_of({locality_, launcher_rank()}).node;
  return shares ? Distance::same_node : Distance::same_machine;
}

const PeerInfo::Facts* PeerTable::facts_of(ProcessId id) const {
  if (const auto found = processes_.find(id); found != processes_.end()) return found->second.facts;
  if (released_.contains(id)) return nullptr;
  for (const Directory& directory : directories_)
    if (const PeerDirectory::Entry* entry = directory->find(id)) return &entry->facts;
  return nullptr;
}

// Some may come more than once.
template <typename Visit>
void PeerTable::for_each_process(Visit visit) const {
  for (const auto& [id, process] : processes_) visit(id, *process.facts);
  for (const Directory& directory : directories_)
    for (const PeerDirectory::Entry& entry : directory->entries())
      if (!released_.contains(entry.id)) visit(entry.id, entry.facts);
}

Link* PeerTable::existing_link_to(ProcessId id) {
  const auto found = processes_.find(id);
  if (found == processes_.end()) return nullptr;
  std::optional<Link>& link = found->second.link;
  return link ? &*link : nullptr;
}

Link* PeerTable::link_to(ProcessId id) {
  if (Link* link = existing_link_to(id); link != nullptr || id == id_ || released_.contains(id))
    return link;
  for (const Directory& directory : directories_) {
    const PeerDirectory::Entry* entry = directory->find(id);
    if (entry == nullptr) continue;
    add(directory, *entry);
    if (distance_to(entry->facts) == Distance::other_machine) --network_->credit_pool().peers;
    break;
  }
  return existing_link_to(id);
}

void PeerTable::share(const std::shared_ptr<SharedTable>& table,
                      std::span<const ProcessId> builders) {
  const auto first = std::ranges::find_if(builders, [this](ProcessId id) {
    const Link* link = existing_link_to(id);
    return id == id_ || (link != nullptr && link->distance() == Distance::same_node);
  });
  if (*first != id_)
    unshared_tables_.push_back({table, *first});
  else if (Arena* arena = network_->arena())
    table->publish(*arena);
}

void PeerTable::adopt_tables() noexcept {
  std::erase_if(unshared_tables_, [this](const UnsharedTable& it) {
    const std::shared_ptr<SharedTable> table = it.table.lock();
    Link* link = existing_link_to(it.publisher);
    try {
      const Neighbor* neighbor = table && link != nullptr ? link->greet() : nullptr;
      return neighbor == nullptr || neighbor->memory() == nullptr ||
             table->adopt(*neighbor->memory(), link->pid());
    } catch (const std::bad_alloc&) {
      return false;
    }
  });
}

Rank PeerTable::launcher_rank_of(ProcessId id) const {
  const Facts* facts = facts_of(id);
  return facts != nullptr ? facts->launcher_rank : launcher_rank();
}

std::string PeerTable::describe(ProcessId id) {
  const Link* link = link_to(id);
  if (link == nullptr && id != id_) return "a rank of another job";
  return fmt::format("world rank {} (host {}, pid {})", launcher_rank_of(id),
                     link != nullptr ? facts_of(id)->host.data() : host_name(),
                     link != nullptr ? link->pid() : getpid());
}

std::vector<std::string> PeerTable::hosts_by_launcher_rank() const {
  std::vector<std::string> hosts(std::max(launcher_size(), launcher_rank() + 1), host_name());
  for_each_process([&hosts](ProcessId /*id*/, const Facts& facts) {
    if (facts.launcher_rank < hosts.size()) hosts[facts.launcher_rank] = facts.host.data();
  });
  return hosts;
}

bool PeerTable::comes_before(ProcessId one, ProcessId other) const {
  return std::pair(launcher_rank_of(one), one) < std::pair(launcher_rank_of(other), other);
}

ProcessId PeerTable::first_process_but(ProcessId excluded) const {
  std::pair first(launcher_rank(), id_);
  for_each_process([&](ProcessId id, const Facts& facts) {
    if (id != excluded) first = std::min(first, {facts.launcher_rank, id});
  });
  return first.second;
}

bool PeerTable::all_record(std::span<const ProcessId> ids) const {
  return std::ranges::all_of(ids, [this](ProcessId id) { return facts_of(id)->records != 0; });
}

void PeerTable::release_all_but(const std::unordered_set<ProcessId>& needed) {
  for (auto next = processes_.begin(); next != processes_.end();) {
    const auto process = next++;
    std::optional<Link>& link = process->second.link;
    if (!link || needed.contains(process->first)) continue;
    if (link->peer_has_left()) {
      const auto lists_it = [&](const Directory& it) {
        return it->find(process->first) != nullptr;
      };
      if (std::ranges::any_of(directories_, lists_it)) released_.insert(process->first);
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

Place PeerTable::place_of(const Facts& facts) const {
  return settings_.place_of(facts.launcher_rank, facts.locality.place());
}

Members PeerTable::members(std::span<const ProcessId> ids, Rank rank,
                           std::pmr::memory_resource* memory) {
  std::vector<Place> places(ids.size());
  std::vector<Locality> locality(ids.size());
  for (std::size_t member = 0; member < ids.size(); ++member) {
    const Facts* facts = facts_of(ids[member]);
    if (facts == nullptr) throw Error(UCS_ERR_CONNECTION_RESET, "a member of the group has left");
    places[member] = place_of(*facts);
    locality[member] = facts->locality;
  }
  const std::uint32_t turns = oversubscription(locality);
  oversubscribed_ |= turns > 1;
  if (Arena* arena = network_->arena()) arena->oversubscribed = oversubscribed_;
  return {rank, Layout(places, turns, fabric_of(locality), wire_of(locality), memory),
          [this, ids](Rank member) { return link_to(ids[member]); }, network_.get(),
          cache_share(locality, locality[rank])};
}

}  // namespace ucg
