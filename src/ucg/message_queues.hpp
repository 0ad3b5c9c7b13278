// A group's messages between two members: the order in which they match, and their plans.
#pragma once

#include <ucg/ucg.h>

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "algorithms/neighbors.hpp"
#include "builtin/module.hpp"
#include "ucg/stream.hpp"
#include "util/hash.hpp"

namespace ucg {

struct Envelope {
  std::uint64_t tag = 0;
  Rank peer = 0;
  bool is_send = false;

  auto operator<=>(const Envelope&) const = default;

  Envelope with_peer(Rank other) const { return {tag, other, is_send}; }
  // On a link, where messages with one tag keep their order. So they need no number.
  Tag tag_in(std::uint64_t group) const {
    return hash_combine(hash_combine(group, stream_limit), tag);
  }
};

class MessageQueues {
 public:
  // Each envelope has a stream while a request uses it. Until a receive from any member has its
  // sender, later receives with that tag wait on its stream, or they could take its message.
  Stream& stream_for(const Envelope& envelope);
  Stream& own_stream_of(const Envelope& envelope);
  bool awaits_sender(const Stream& stream, const Envelope& envelope) const;
  void drop_if_idle(const Envelope& envelope);

  // A member whose next message with the tag has come, and is for no earlier receive.
  std::optional<Rank> find_sender(const Members& members, std::uint64_t group,
                                  const Envelope& envelope);

  PlanCache& plans_for(const Members& members, const Envelope& envelope);

 private:
  // A message is a neighbourhood collective on a graph of one edge.
  struct Route {
    Neighbors edge;
    std::unique_ptr<PlanCache> plans;
  };

  std::map<Envelope, Stream> streams_;
  std::map<std::pair<Rank, bool>, Route> routes_;
  Rank last_sender_ = 0;
};

}  // namespace ucg
