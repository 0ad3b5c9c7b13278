// The part of the Executor that tells whom a call awaits, and stops one that cannot succeed.
#include <algorithm>

#include "builtin/executor.hpp"

namespace ucg {

std::uint64_t Executor::progress() const {
  std::uint64_t sum = received_ + (send_count_ - sends_running_);
  if (!begun_ && plan_) sum += plan_->unopened.size();
  for (const Send& send : std::span(sends_).first(send_count_)) sum += send.message.sent();
  for (const Write& write : std::span(writes_).first(write_count_))
    if (write.has_arrived) sum += write.message.received();
  return (rounds_done_ << 48U) + sum;
}

void Executor::add_awaited(std::vector<Rank>& ranks) {
  if (!begun_ && plan_) ranks.insert(ranks.end(), plan_->unopened.begin(), plan_->unopened.end());
  for (Write& write : pending_receives()) {
    const bool is_next = &write == &writes_[received_];
    if (write.step->link != nullptr && (is_next || !write.message.has_arrived()))
      ranks.push_back(write.step->peer);
  }
  for (const Send& send : sends())
    if (!send.ended) ranks.push_back(send.peer);
}

bool Executor::go_on_without(Rank peer) {
  if (!begun_) return !plan_ || plan_->members.link(peer)->will_open();
  if (const auto at = std::ranges::lower_bound(departed_, peer);
      at == departed_.end() || *at != peer)
    departed_.insert(at, peer);
  for (Send& send : sends())
    if (send.peer == peer && !send.ended) send.message.abandon();
  return std::ranges::none_of(pending_receives(), [peer](Write& write) {
    return write.step->link != nullptr && write.step->peer == peer && write.message.is_missing();
  });
}

bool Executor::stop_receiving() {
  if (!begun_) plan_.reset();
  if (plan_ && plan_->uses_worker) plan_->members.network->poll_transport();
  if (!std::ranges::all_of(pending_receives(), [](Write& it) { return it.message.is_quiet(); }))
    return false;
  for (Write& write : std::span(writes_).first(write_count_)) give_back_bounce(write);
  write_count_ = received_ = applied_ = 0;
  return true;
}

bool Executor::stop_sending() {
  if (plan_ && plan_->uses_worker) plan_->members.network->poll_transport();
  for (Send& send : sends()) send.message.stop();
  advance_sends();
  if (sends_running_ > 0) return false;
  returnable_.release();
  plan_.reset();
  relay_plan_.reset();
  return true;
}

}  // namespace ucg
