#include "ucg/directory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <type_traits>

#include "transport/error.hpp"
#include "ucg/components.hpp"

namespace ucg {
namespace {

static_assert(std::has_unique_object_representations_v<Badge>, "padding would be sent");

ProcessId random_id() {
  std::random_device entropy;
  return std::uniform_int_distribution<ProcessId>(1, greeting_bit - 1)(entropy);
}

}  // namespace

Directory::Directory(const Settings& settings) : settings_(settings), id_(random_id()) {}

void Directory::place_in_job(Rank launcher_rank, Rank launcher_size) {
  if (!launcher_) launcher_ = Launcher{launcher_rank, launcher_size};
}

Network& Directory::start_network() {
  if (network_) return *network_;
  whereabouts_ = detect_whereabouts();
  const Network::Options options{.shared_memory = settings_.policy.shared_memory,
                                 .single_copy = settings_.single_copy,
                                 .has_rdma_device = whereabouts_.rdma_devices > 0};
  network_ = std::make_unique<Network>(id_, options);
  return *network_;
}

const std::vector<std::byte>& Directory::own_card() {
  if (!own_card_.empty()) return own_card_;
  Card::Facts facts{.launcher_rank = launcher_rank(), .usable = settings_.usable};
  std::string complaints;
  for (const std::string& complaint : settings_.complaints) complaints += complaint + '\n';
  std::vector<std::byte> contact;
  try {
    check_pretend_layout();
    builtin_component();
    contact = start_network().packed_contact();
    facts.whereabouts = whereabouts_;
  } catch (const std::runtime_error& error) {
    complaints += error.what();
    facts.usable = 0;
  }
  own_card_ = Card{facts, contact, shared_settings(settings_), complaints}.pack();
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

Badge Directory::new_badge(Rank group_size, const Hints& hints) {
  if (group_size > sender_id_limit - next_sender_id_)
    throw Error(UCS_ERR_EXCEEDS_LIMIT, "this process has made too many groups");
  return {.process = id_,
          .first_sender_id = std::exchange(next_sender_id_, next_sender_id_ + group_size),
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

  const Place own_place = place_of(Card::unpack(own_card_).facts);
  std::unordered_map<std::uint64_t, std::size_t> first_on_node;
  for (std::size_t rank = 0; rank < cards.size(); ++rank) {
    const Card::Facts& facts = cards[rank].facts;
    const std::size_t first = first_on_node.try_emplace(place_of(facts).node, rank).first->second;
    if (cards[first].facts.whereabouts.host != facts.whereabouts.host)
      throw Error(
          UCS_ERR_INVALID_PARAM,
          fmt::format("UCX_BUILTIN_LAYOUT puts ranks {} and {} on one node, but they run on "
                      "different hosts",
                      first, rank));
  }

  for (std::size_t rank = 0; rank < cards.size(); ++rank) {
    const auto [entry, is_new] = processes_.try_emplace(badges[rank].process);
    if (!is_new) continue;
    Process& process = entry->second;
    process.whereabouts = cards[rank].facts.whereabouts;
    process.place = place_of(cards[rank].facts);
    if (entry->first != id_)
      process.link.emplace(*network_, cards[rank].contact,
                           settings_.policy.shared_memory && process.place.node == own_place.node);
  }
  latest_meeting_ = {badges.front().process, badges.front().first_sender_id};
  if (badges.size() >= largest_meeting_size_) {
    largest_meeting_ = latest_meeting_;
    largest_meeting_size_ = badges.size();
  }
}

Place Directory::place_of(const Card::Facts& facts) const {
  if (!settings_.layout.empty()) return settings_.layout.at(facts.launcher_rank);
  const Whereabouts& at = facts.whereabouts;
  return {at.host, at.socket, at.numa, at.cache};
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
  return {rank, Layout(places, turns, fabric_of(whereabouts)), std::move(links), network_.get(),
          cache_share(whereabouts, whereabouts[rank])};
}

}  // namespace ucg
