// The part of a Request that sends or receives a message between two members.
#include "ucg/context.hpp"
#include "ucg/request.hpp"

namespace ucg {

void Request::prepare_message(Group& group, const Arguments& arguments, const Envelope& envelope,
                              ucg_message_info_t* info) {
  prepare(group, arguments, Purpose::message);
  own_bytes_ = arguments.operands.count;
  envelope_ = envelope;
  info_ = info;
  if (info != nullptr) arguments_.operands.received = &info->bytes;
}

// For a message whose turn has come. Returns false if it must wait on.
bool Request::match() {
  MessageQueues& queues = group_->message_queues();
  if (queues.awaits_sender(*stream_, envelope_)) {
    if (envelope_.peer == UCG_ANY_MEMBER) {
      const std::optional<Rank> sender =
          queues.find_sender(group_->member_set()->members, group_->id(), envelope_);
      if (!sender) return false;
      envelope_.peer = *sender;
    }
    ++std::exchange(stream_, &queues.own_stream_of(envelope_))->ended;
    turn_ = stream_->posted++;
    queues.drop_if_idle(envelope_.with_peer(UCG_ANY_MEMBER));
  }
  if (info_ != nullptr) info_->sender = envelope_.peer;
  return stream_->ended == turn_;
}

// A member may go once it has sent its last message, so only the loss of all ends the wait.
void Request::watch_senders(Time now) {
  constexpr std::chrono::milliseconds between_looks{200};
  if (now < watch_.next_query) return;
  if (std::exchange(watch_.next_query, now + between_looks) == Time(0)) return;
  Rank last = 0;
  for (Rank rank = 0; rank < group_->size(); ++rank) {
    Link* link = group_->link_to(rank);
    if (link == nullptr) continue;
    if (!link->peer_is_lost()) {
      link->ping();
      FailureDetector::ask(*link, {.call = id(), .rank = group_->rank(), .subject = rank});
      return;
    }
    last = rank;
  }
  if (std::exchange(watch_.suspect, last) == last)
    group_->context().failure_detector().announce_failure(*group_, UCS_ERR_CONNECTION_RESET, last);
}

}  // namespace ucg
