#include "builtin/executor.hpp"

#include <algorithm>
#include <cstring>

namespace ucg {
namespace {

// How many segments of a one-way collective a sender may be ahead of its receiver.
constexpr std::size_t segments_ahead = 8;

bool folds(const Step& step) {
  return step.action == Action::fold_after || step.action == Action::fold_before;
}

void bitwise_or(std::span<std::byte> target, const std::byte* left, const std::byte* right) {
  std::size_t at = 0;
  for (std::uint64_t one = 0, other = 0; at + sizeof one <= target.size(); at += sizeof one) {
    std::memcpy(&one, left + at, sizeof one);
    std::memcpy(&other, right + at, sizeof one);
    one |= other;
    std::memcpy(&target[at], &one, sizeof one);
  }
  for (; at < target.size(); ++at) target[at] = left[at] | right[at];
}

}  // namespace

bool Executor::start(Routine& routine, const Operands& operands, std::uint64_t segment, Tags tags) {
  plan_ =
      use(static_cast<PlanCache&>(routine).find(operands.root, operands.in_place, uncached_plan_));
  operands_ = &operands;
  tags_ = tags;
  signals_ = operands.collective == Collective::barrier;
  round_ = segments_done_ = 0;
  begun_ = false;
  if (sends_.size() < plan_->widest_round) [[unlikely]] {
    effects_.resize(plan_->widest_round);
    sends_.resize(plan_->widest_round);
  }
  blocks_.bind(*plan_, operands, segment);
  // The input needs the other half.
  outgrows_cache_ = blocks_.output_bytes() > plan_->members.cache_share / 2;
  return advance();
}

bool Executor::advance() {
  if (!begun_) {
    if (!plan_->open()) return false;
    begun_ = true;
    if (!plan_->rounds.empty()) begin_round(plan_->rounds.front());
  } else if (plan_->uses_worker) {
    plan_->members.network->poll_transport();
  }
  if (!plan_->rounds.empty() && !run_rounds()) return false;

  const CollectiveTraits& traits = traits_of(operands_->collective);
  if (operands_->in_place && traits.reduces && traits.input_per_rank)
    blocks_.move_result_to_front();
  plan_.reset();
  return true;
}

bool Executor::run_rounds() {
  while (advance_round()) {
    if (++round_ == plan_->rounds.size()) {
      if (!blocks_.next_segment()) return true;
      round_ = 0;
      ++segments_done_;
    }
    begin_round(plan_->rounds[round_]);
  }
  return false;
}

void Executor::begin_round(const Round& round) {
  send_count_ = sends_running_ = effect_count_ = accepted_ = landed_ = 0;
  std::uint64_t stamp = 0;
  for (std::uint32_t i = round.first; i < round.first_other; ++i)
    begin_send(plan_->steps[i], stamp);
  for (std::uint32_t i = round.first_other; i < round.end; ++i) begin_effect(plan_->steps[i]);
}

void Executor::begin_send(const PlanStep& step, std::uint64_t& stamp) {
  const std::span<const std::byte> data = blocks_.locate(step.left);
  if (data.empty() && !signals_) return;
  const CollectiveTraits& traits = traits_of(operands_->collective);
  const bool confirmed = (segments_done_ + 1) % segments_ahead == 0 && !traits.synchronizes;
  if (!confirmed && step.channel != nullptr &&
      send_at_once(*step.channel, tags_.to(step.peer), data))
    return;

  if (step.shared && stamp == 0) stamp = plan_->members.network->new_stamp();
  Send& send = sends_[send_count_++];
  send.peer = step.peer;
  send.ended = false;
  // Readers of one process's memory contend in the kernel, so data for several goes through slots.
  send.message.start(route_of(step), data,
                     {.grain = operands_->grain(),
                      .confirmed = confirmed,
                      .single_copy = plan_->saves_work && !traits.reduces && !step.shared,
                      .stamp = step.shared ? stamp : 0});
  send.ended = send.message.advance();
  if (!send.ended) ++sends_running_;
}

void Executor::begin_effect(const PlanStep& step) {
  const std::span<std::byte> target = blocks_.locate(step.target);
  const Link* link = step.link;
  if (target.empty() && (!signals_ || link == nullptr)) return;
  Effect& effect = effects_[effect_count_++];
  effect.step = &step;
  effect.target = target;
  effect.bounced = nullptr;
  if (link == nullptr || link->channel() != nullptr) return;

  if (!target.empty() && (folds(step) || step.overwrites_send || step.overwrites_step))
    effect.bounced = effect.bounce.reserve(target.size());
  effect.transfer =
      route_of(step).receive(effect.bounced ? std::span(effect.bounced, target.size()) : target);
}

bool Executor::advance_round() {
  if (sends_running_ > 0) advance_sends();
  while (true) {
    while (landed_ < accepted_ && may_land(effects_[landed_])) land(effects_[landed_++]);
    if (accepted_ == effect_count_ || !accept(effects_[accepted_])) break;
    ++accepted_;
  }
  return landed_ == effect_count_ && sends_running_ == 0;
}

void Executor::advance_sends() {
  for (Send& send : std::span(sends_).first(send_count_)) {
    if (send.ended) continue;
    send.ended = send.message.advance();
    if (send.ended) --sends_running_;
  }
}

bool Executor::accept(Effect& effect) {
  const Link* link = effect.step->link;
  if (link == nullptr) return true;
  return link->channel() != nullptr ? accept_from_channel(effect) : effect.transfer.finished();
}

bool Executor::accept_from_channel(Effect& effect) {
  const PlanStep& step = *effect.step;
  if (!accepting_) {
    incoming_.start(route_of(step), effect.target.size());
    const Incoming::Arrival arrival = incoming_.peek();
    if (arrival == Incoming::Arrival::nothing) return false;
    accepting_ = true;
    const bool in_turn = landed_ == accepted_ || (!folds(step) && !step.overwrites_step);
    const bool by_pieces = operands_->kernel != nullptr && arrival == Incoming::Arrival::pieces;
    if (!effect.target.empty() && (!in_turn || !may_land(effect) || (folds(step) && !by_pieces)))
      effect.bounced = effect.bounce.reserve(effect.target.size());
  }

  std::byte* into = effect.bounced != nullptr ? effect.bounced : effect.target.data();
  bool ended = false;
  if (effect.bounced != nullptr || !folds(step)) {
    ended = incoming_.advance(into, [&](std::size_t offset, std::span<const std::byte> piece) {
      store(into + offset, piece, step.last_use && effect.bounced == nullptr);
    });
  } else {
    const bool after = step.action == Action::fold_after;
    const std::byte* own = blocks_.locate(after ? step.left : step.right).data();
    ended = incoming_.advance(into, [&](std::size_t offset, std::span<const std::byte> piece) {
      combine({into + offset, piece.size()}, after ? own + offset : piece.data(),
              after ? piece.data() : own + offset);
    });
  }
  accepting_ = !ended;
  return ended;
}

bool Executor::may_land(const Effect& effect) const {
  return sends_running_ == 0 || !effect.step->overwrites_send;
}

void Executor::land(Effect& effect) {
  const PlanStep& step = *effect.step;
  if (step.link != nullptr && effect.bounced == nullptr) return;
  const auto own = [this](const Range& range) { return blocks_.locate(range).data(); };
  const std::span<std::byte> target = effect.target;
  switch (step.action) {
    case Action::receive:
      store(target.data(), {effect.bounced, target.size()}, step.last_use);
      break;
    case Action::copy: store(target.data(), {own(step.left), target.size()}, step.last_use); break;
    case Action::fold_after: combine(target, own(step.left), effect.bounced); break;
    case Action::fold_before: combine(target, effect.bounced, own(step.right)); break;
    case Action::reduce: combine(target, own(step.left), own(step.right)); break;
    case Action::clear: std::memset(target.data(), 0, target.size()); break;
    case Action::send: break;
  }
}

void Executor::store(std::byte* to, std::span<const std::byte> data, bool last_use) const {
  if (last_use && outgrows_cache_)
    copy_streaming(to, data);
  else
    copy_short(to, data);
}

void Executor::combine(std::span<std::byte> target, const std::byte* left, const std::byte* right) {
  const std::size_t count = target.size() / operands_->element_size;
  if (operands_->kernel != nullptr) [[likely]] {
    operands_->kernel(target.data(), left, right, count);
    return;
  }
  if (operands_->user_op.combine == nullptr) {
    bitwise_or(target, left, right);
    return;
  }
  if (left == target.data())
    left = static_cast<std::byte*>(std::memcpy(spare_.reserve(target.size()), left, target.size()));
  if (right != target.data()) std::memcpy(target.data(), right, target.size());
  operands_->user_op.combine(left, target.data(), count, operands_->user_op.arg);
}

void Executor::trim() {
  blocks_.trim();
  spare_.trim();
  for (Effect& effect : effects_) effect.bounce.trim();
}

std::vector<Rank> Executor::awaited() const {
  if (!begun_) return plan_->unopened;
  std::vector<Rank> ranks;
  for (std::size_t i = accepted_; i < effect_count_; ++i) {
    const PlanStep& step = *effects_[i].step;
    if (step.link == nullptr) continue;
    const bool is_missing = step.channel != nullptr ? !step.channel->peek(tags_.from(step.peer))
                                                    : effects_[i].transfer.is_under_way();
    if (i == accepted_ || is_missing) ranks.push_back(step.peer);
  }
  for (const Send& send : std::span(sends_).first(send_count_))
    if (!send.ended) ranks.push_back(send.peer);
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

}  // namespace ucg
