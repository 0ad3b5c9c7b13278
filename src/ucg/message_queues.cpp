#include "ucg/message_queues.hpp"

#include "transport/link.hpp"
#include "ucg/plugin/loader.hpp"

namespace ucg {

Stream& MessageQueues::stream_for(const Envelope& envelope) {
  const auto of_any = streams_.find(envelope.with_peer(UCG_ANY_MEMBER));
  return of_any != streams_.end() ? of_any->second : own_stream_of(envelope);
}

// No group gives out this number, so no member answers a query about it.
Stream& MessageQueues::own_stream_of(const Envelope& envelope) {
  return streams_.try_emplace(envelope, Stream{.number = stream_limit}).first->second;
}

bool MessageQueues::awaits_sender(const Stream& stream, const Envelope& envelope) const {
  const auto of_any = streams_.find(envelope.with_peer(UCG_ANY_MEMBER));
  return of_any != streams_.end() && &of_any->second == &stream;
}

void MessageQueues::drop_if_idle(const Envelope& envelope) {
  const auto found = streams_.find(envelope);
  if (found != streams_.end() && found->second.ended == found->second.posted) streams_.erase(found);
}

// It goes round, so that a busy sender keeps no other waiting.
std::optional<Rank> MessageQueues::find_sender(const Members& members, std::uint64_t group,
                                               const Envelope& envelope) {
  if (members.network->transport_carries_data) members.network->poll_transport();
  const Tag tag = envelope.tag_in(group);
  const Rank size = members.layout.size();
  for (Rank step = 1; step <= size; ++step) {
    const Rank rank = (last_sender_ + step) % size;
    Link* link = members.link(rank);
    if (link != nullptr && link->open() && !streams_.contains(envelope.with_peer(rank)) &&
        link->peek(tag))
      return last_sender_ = rank;
  }
  return std::nullopt;
}

PlanCache& MessageQueues::plans_for(const Members& members, const Envelope& envelope) {
  Route& route = routes_[{envelope.peer, envelope.is_send}];
  if (!route.plans) {
    (envelope.is_send ? route.edge.outgoing : route.edge.incoming) = {{envelope.peer, 0}};
    route.plans =
        builtin_module().make_plan_cache(members, neighbor_alltoall, {.neighbors = &route.edge});
  }
  return *route.plans;
}

}  // namespace ucg
