#include "ucg/wireup/peer_table.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <type_traits>

#include "transport/shm/mappings.hpp"
#include "ucg/plugin/loader.hpp"
#include "util/error.hpp"
#include "util/random_id.hpp"

namespace ucg {
namespace {

static_assert(std::has_unique_object_representations_v<Badge>, "padding would be sent");

std::string describe_shortage() {
  utsname system{};
  uname(&system);
  return fmt::format(
      "host {} is out of shared memory, so its ranks may talk to each other more slowly, through "
      "the transport. `ipcs -l` and `ipcs -u` show the limits and what is in use\n",
      system.nodename);
}

}  // namespace

Directory::Directory(const Settings& settings, bool detects_failures)
    : settings_(settings), detects_failures_(detects_failures), id_(random_id()) {}

void Directory::place_in_job(Rank launcher_rank, Rank launcher_size) {
  if (!launcher_) launcher_ = Launcher{launcher_rank, launcher_size};
}

Network& Directory::start_network() {
  if (network_) return *network_;
  whereabouts_ = detect_whereabouts();
  const Network::Options options{
      .shared_memory = settings_.policy.shared_memory,
      .single_copy = settings_.single_copy,
      .libfabric = settings_.transport == Transport::ofi,
      .ucp = {detects_failures_, launcher_ ? launcher_->size : 0, ranks_on_node}};
  // A child that the program forks meanwhile looks like an intruder too, so this tries again.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const SegmentGuard guard;
    auto network = std::make_unique<Network>(id_, options);
    if (!guard.restrict_to_owner()) continue;
    whereabouts_.has_rdma = network->has_rdma();
    return *(network_ = std::move(network));
  }
  throw Error(UCS_ERR_SHMEM_SEGMENT, "another process keeps attaching UCG's shared memory");
}

const std::vector<std::byte>& Directory::own_card() {
  if (!own_card_.empty()) return own_card_;
  Card::Facts facts{.launcher_rank = launcher_rank(), .usable = settings_.usable};
  std::string complaints;
  for (const std::string& complaint : settings_.complaints) complaints += complaint + '\n';
  std::vector<std::byte> contact;
  std::string provider;
  try {
    check_pretend_layout();
    builtin_component();
    contact = start_network().packed_contact();
    if (const LoadedTransport* transport = network_->transport()) provider = transport->provider();
    if (network_->lacks_shared_memory()) complaints += describe_shortage();
    facts.whereabouts = whereabouts_;
  } catch (const std::runtime_error& error) {
    complaints += error.what();
    facts.usable = 0;
  }
  own_card_ = Card{facts, contact, shared_settings(settings_, provider), complaints}.pack();
  return own_card_;
}

void Directory::check_pretend_layout() const {
  const std::size_t places = settings_.layout.size();
  if (places == 0 || !launcher_ || places == launcher_->size) return;
  const auto setting =
      std::ranges::find(settings_.listing, "UCX_BUILTIN_LAYOUT", &Setting::variable);
  throw Error(UCS_ERR_INVALID_PARAM,
              fmt::format("{}={:.200} places {} ranks, but the job has {}", setting->variable,
                          setting->value, places, launcher_->size));
}

Badge Directory::new_badge(const Hints& hints) {
  return {.process = id_,
          .serial = badges_made_++,
          .meetings = {largest_meeting_, latest_meeting_},
          .card_bytes = static_cast<std::uint32_t>(own_card().size()),
          .hints = hints};
}

bool Directory::have_met(std::span<const Badge> badges) {
  return std::ranges::any_of(badges.front().meetings, [badges](const Meeting& meeting) {
    return meeting != Meeting{} && std::ranges::all_of(badges, [&meeting](const Badge& badge) {
             return std::ranges::find(badge.meetings, meeting) != badge.meetings.end();
           });
  });
}

void Directory::meet(std::span<const Badge> badges, std::span<const Card> cards) {
  if (const std::string text = describe_different_settings(cards, settings_); !text.empty())
    throw Error(UCS_ERR_INVALID_PARAM, text);
  check_placement(cards);

  const Place own_place = place_of(Card::unpack(own_card_).facts);
  for (std::size_t rank = 0; rank < cards.size(); ++rank)
    add(badges[rank].process, cards[rank], own_place);
  latest_meeting_ = {badges.front().process, badges.front().serial};
  if (badges.size() >= largest_meeting_size_) {
    largest_meeting_ = latest_meeting_;
    largest_meeting_size_ = badges.size();
  }
}

void Directory::check_placement(std::span<const Card> cards) const {
  const LoadedTransport* transport = network_->transport();
  const bool spans_hosts = transport == nullptr || transport->reaches_other_hosts();
  const auto host_of = [cards](std::size_t rank) { return cards[rank].facts.whereabouts.host; };
  std::unordered_map<std::uint64_t, std::size_t> first_on_node;
  for (std::size_t rank = 0; rank < cards.size(); ++rank) {
    const std::size_t first =
        first_on_node.try_emplace(place_of(cards[rank].facts).node, rank).first->second;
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

void Directory::add(ProcessId id, const Card& card, const Place& own_place) {
  Process& process = processes_[id];
  if (process.link) return;
  process.whereabouts = card.facts.whereabouts;
  process.place = place_of(card.facts);
  if (id == id_) return;
  Distance distance = Distance::other_machine;
  if (process.whereabouts.machine == whereabouts_.machine) {
    const bool shares = settings_.policy.shared_memory && process.place.node == own_place.node;
    distance = shares ? Distance::same_node : Distance::same_machine;
  }
  process.link.emplace(*network_, card.contact, distance);
}

Link* Directory::link_to(ProcessId id) {
  const auto found = processes_.find(id);
  if (found == processes_.end()) return nullptr;
  std::optional<Link>& link = found->second.link;
  return link ? &*link : nullptr;
}

void Directory::release_all_but(const std::unordered_set<ProcessId>& needed) {
  for (auto next = processes_.begin(); next != processes_.end();) {
    const auto process = next++;
    std::optional<Link>& link = process->second.link;
    if (!link || needed.contains(process->first)) continue;
    if (link->peer_has_left()) {
      link->release();
      processes_.erase(process);
    } else if (Channel* channel = link->channel()) {
      channel->unmap_slots();
    }
  }
}

void Directory::say_goodbye() {
  for (auto& [id, process] : processes_)
    if (process.link && process.link->is_in_use()) process.link->say_goodbye();
}

Link::Parting Directory::parting() {
  Link::Parting worst = Link::Parting::done;
  for (auto& [id, process] : processes_)
    if (process.link) worst = std::max(worst, process.link->parting());
  return worst;
}

void Directory::close() {
  for (auto& [id, process] : processes_)
    if (process.link) process.link->close_guarded_endpoint();
  // UCX aborts if its worker goes while it is copying for an abandoned transfer.
  while (network_ && network_->worker().progress()) {
  }
}

Place Directory::place_of(const Card::Facts& facts) const {
  return settings_.place_of(facts.launcher_rank, facts.whereabouts.place());
}

Members Directory::members(std::span<const ProcessId> ids, Rank rank) {
  std::vector<Link*> links;
  std::vector<Place> places;
  std::vector<Whereabouts> whereabouts;
  for (const ProcessId id : ids) {
    Process& process = processes_.at(id);
    links.push_back(process.link ? &*process.link : nullptr);
    places.push_back(process.place);
    whereabouts.push_back(process.whereabouts);
  }
  const std::uint32_t turns = crowding(whereabouts);
  crowded_ |= turns > 1;
  if (Arena* arena = network_->arena()) arena->crowded = crowded_;
  return {rank, Layout(places, turns, fabric_of(whereabouts)), std::move(links), network_.get(),
          cache_share(whereabouts, whereabouts[rank])};
}

}  // namespace ucg
