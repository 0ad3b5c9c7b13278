#include "builtin/executor.hpp"

#include <algorithm>
#include <cstring>

namespace ucg {
namespace {

// Messages that are fetched ahead of their turn, and cannot be applied yet, take no more than this.
constexpr std::size_t most_bounced_ahead = 4 << 20U;

bool folds(const Step& step) {
  return step.action == Action::fold_after || step.action == Action::fold_before;
}

bool applies_in_any_order(const Step& step) { return !folds(step) && !step.overwrites_step; }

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

bool Executor::start(PlanCache& plans, const Operands& operands, std::uint64_t segment,
                     const Header& header, const Checkpoint* checkpoint) {
  const CollectiveTraits& traits = traits_of(operands.collective);
  send_count_ = sends_running_ = write_count_ = received_ = applied_ = round_ = 0;
  begun_ = false;
  departed_.clear();
  truncated_.reset();
  operands_ = &operands;
  header_ = header;
  signals_ = operands.collective == Collective::barrier;
  has_private_counts_ = traits.geometry == Geometry::private_counts;
  if (operands.in_place && traits.reduces && traits.input_per_rank) redirect_result(operands);

  plan_ = use(static_cast<BuiltinPlanCache&>(plans).find(operands.root, operands_->in_place,
                                                         uncached_plan_));
  if (sends_.size() < plan_->widest_round) [[unlikely]] {
    spare_bounces_.reserve(plan_->widest_round);
    writes_.resize(plan_->widest_round);
    sends_.resize(plan_->widest_round);
  }
  blocks_.bind(*plan_, *operands_, segment);
  // The input needs the other half.
  outgrows_cache_ = blocks_.output_bytes() > plan_->members.cache_share / 2;
  if (checkpoint != nullptr && checkpoint->steps_done > 0) resume(*checkpoint);
  return advance();
}

void Executor::redirect_result(const Operands& operands) {
  out_of_place_ = operands;
  out_of_place_.in_place = false;
  out_of_place_.output = result_.reserve(operands.count * operands.element_size);
  operands_ = &out_of_place_;
}

void Executor::resume(const Checkpoint& checkpoint) {
  if (plan_->scratch_blocks > 0) {
    const std::span<std::byte> scratch =
        blocks_.locate({Buffer::scratch, 0, plan_->scratch_blocks});
    std::copy_n(checkpoint.scratch.begin(), scratch.size(), scratch.begin());
  }
  while (plan_->rounds[round_].end <= checkpoint.steps_done) ++round_;
  begun_ = true;
  begin_round(checkpoint.steps_done);
}

bool Executor::advance() {
  if (!begun_) {
    if (!open()) return false;
  } else if (plan_->uses_worker) {
    plan_->members.network->poll_transport();
  }
  if (!plan_->rounds.empty() && !run_rounds()) return false;
  end();
  return true;
}

bool Executor::open() {
  if (!plan_->open()) return false;
  begun_ = true;
  if (!plan_->rounds.empty()) begin_round(0);
  return true;
}

bool Executor::run_rounds() {
  while (advance_round()) {
    ++rounds_done_;
    if (++round_ == plan_->rounds.size()) {
      if (!blocks_.next_segment()) return true;
      round_ = 0;
      ++header_.segment;
    }
    begin_round(plan_->rounds[round_].first);
  }
  return false;
}

void Executor::end() {
  if (truncated_) [[unlikely]]
    throw Mismatch(*truncated_);
  if (operands_ == &out_of_place_)
    std::copy_n(operands_->output, operands_->count * operands_->element_size,
                const_cast<std::byte*>(operands_->input));
  plan_.reset();
}

void Executor::begin_round(std::uint32_t first_step) {
  const Round& round = plan_->rounds[round_];
  send_count_ = sends_running_ = write_count_ = received_ = applied_ = 0;
  activity_ = UINT64_MAX;
  std::uint64_t stamp = 0;
  std::uint32_t step = first_step;
  for (; step < round.first_other; ++step) begin_send(plan_->steps[step], stamp);
  for (; step < round.end; ++step) begin_write(plan_->steps[step]);
}

Header Executor::header_for(std::size_t length) const {
  Header header = header_;
  if (has_private_counts_) header.bytes = length;
  return header;
}

void Executor::begin_send(const PlanStep& step, std::uint64_t& stamp) {
  const std::span<const std::byte> data = blocks_.locate(step.left);
  if ((data.empty() && !signals_) || std::ranges::binary_search(departed_, step.peer)) return;
  if (step.channel != nullptr && data.size() <= Cell::capacity && can_send_at_once(*step.channel)) {
    step.channel->push(header_for(data.size()), data, Protocol::cell);
    return;
  }

  if (step.shared && stamp == 0) stamp = plan_->members.network->new_stamp();
  Send& send = sends_[send_count_++];
  send.peer = step.peer;
  send.ended = false;
  ++sends_running_;
  // Readers of one process's memory contend in the kernel, so data for several goes through slots.
  const bool is_only_stored = !traits_of(operands_->collective).reduces && !step.shared;
  send.message.start(*step.link, header_for(data.size()), data,
                     {.grain = operands_->grain(),
                      .single_copy = plan_->saves_work && is_only_stored,
                      .stamp = step.shared ? stamp : 0});
  send.ended = send.message.advance();
  if (send.ended) --sends_running_;
}

void Executor::begin_write(const PlanStep& step) {
  const std::span<std::byte> target = blocks_.locate(step.target);
  const bool copies_own_block = has_private_counts_ && step.action == Action::copy;
  if (target.empty() && !copies_own_block && (!signals_ || step.link == nullptr)) return;
  Write& write = writes_[write_count_++];
  write.step = &step;
  write.target = target;
  write.has_arrived = false;
  if (step.link != nullptr)
    write.message.start(*step.link, header_for(target.size()), target.size(), has_private_counts_);
  else if (copies_own_block)
    fit_target(write, blocks_.locate(step.left).size());
}

// Where counts are private, a receiver's is an upper bound. A longer message is dropped, and the
// schedule goes on, so that the other ranks' calls succeed.
void Executor::fit_target(Write& write, std::size_t length) {
  const std::size_t room = write.target.size();
  if (length > room && !truncated_)
    truncated_.emplace(write.step->link, header_for(room), header_for(length));
  write.target = write.target.first(length <= room ? length : 0);
  if (operands_->received != nullptr && write.step->target.buffer == Buffer::output)
    operands_->received[write.step->target.first] = write.target.size();
}

bool Executor::advance_round() {
  if (sends_running_ > 0) advance_sends();
  while (true) {
    while (applied_ < received_ && may_apply(writes_[applied_])) apply(writes_[applied_++]);
    if (received_ == write_count_ || !receive(writes_[received_])) break;
    ++received_;
  }
  if (plan_->uses_worker && received_ + 1 < write_count_) receive_ahead();
  return applied_ == write_count_ && sends_running_ == 0;
}

void Executor::advance_sends() {
  for (Send& send : sends()) {
    if (send.ended) continue;
    send.ended = send.message.advance();
    if (send.ended) --sends_running_;
  }
}

// A transport carries several messages at once, and each waits for its receiver to ask.
void Executor::receive_ahead() {
  const std::uint64_t activity = plan_->members.network->activity();
  if (std::exchange(activity_, activity) == activity) return;
  for (Write& write : pending_receives().subspan(1)) {
    if (write.step->link == nullptr || write.step->channel != nullptr) continue;
    if (!write.has_arrived && !(applies_in_any_order(*write.step) && may_apply(write))) {
      const std::optional<Fragment> first = write.message.peek();
      if (!first || first->brings_data() ||
          bounced_bytes_ + write.target.size() > most_bounced_ahead)
        continue;
    }
    receive(write);
  }
}

bool Executor::receive(Write& write) {
  const PlanStep& step = *write.step;
  if (step.link == nullptr) return true;
  if (!write.has_arrived) {
    const std::optional<Fragment> first = write.message.peek();
    if (!first) return false;
    choose_destination(write, *first);
  }

  const bool bounces = !write.bounced.empty();
  std::byte* into = bounces ? write.bounced.data() : write.target.data();
  if (bounces || !folds(step))
    return write.message.advance(into, [&](std::size_t offset, std::span<const std::byte> data) {
      store(into + offset, data, step.last_use && !bounces);
    });
  const bool after = step.action == Action::fold_after;
  const std::byte* own = blocks_.locate(after ? step.left : step.right).data();
  return write.message.advance(into, [&](std::size_t offset, std::span<const std::byte> data) {
    combine({into + offset, data.size()}, after ? own + offset : data.data(),
            after ? data.data() : own + offset);
  });
}

// Decides whether a message goes straight to its target.
void Executor::choose_destination(Write& write, const Fragment& first) {
  const PlanStep& step = *write.step;
  const std::size_t length = write.message.length();
  if (has_private_counts_) fit_target(write, length);
  const bool is_in_turn = &write == &writes_[applied_] || applies_in_any_order(step);
  const bool is_fetched =
      first.protocol == Protocol::rendezvous || first.protocol == Protocol::single_copy;
  const bool folds_whole = folds(step) && (operands_->kernel == nullptr || is_fetched);
  if (length > 0 && (!is_in_turn || !may_apply(write) || folds_whole || write.target.empty()))
    borrow_bounce(write, length);
  write.has_arrived = true;
}

bool Executor::may_apply(const Write& write) const {
  return sends_running_ == 0 || !write.step->overwrites_send;
}

void Executor::apply(Write& write) {
  const PlanStep& step = *write.step;
  if (step.link != nullptr && write.bounced.empty()) return;
  const auto own = [this](const Range& range) { return blocks_.locate(range).data(); };
  const std::span<std::byte> target = write.target;
  const std::byte* message = write.bounced.data();
  switch (step.action) {
    case Action::receive: store(target.data(), {message, target.size()}, step.last_use); break;
    case Action::copy: store(target.data(), {own(step.left), target.size()}, step.last_use); break;
    case Action::fold_after:
      if (operands_->user_op.combine == nullptr) {
        combine(target, own(step.left), message);
      } else {  // it overwrites its right operand
        combine(write.bounced, own(step.left), message);
        store(target.data(), write.bounced, false);
      }
      break;
    case Action::fold_before: combine(target, message, own(step.right)); break;
    case Action::reduce: combine(target, own(step.left), own(step.right)); break;
    case Action::clear: std::memset(target.data(), 0, target.size()); break;
    case Action::send: break;
  }
  give_back_bounce(write);
}

// The latest to be given back is used again, so steps that follow each other share one.
void Executor::borrow_bounce(Write& write, std::size_t bytes) {
  Storage bounce;
  if (!spare_bounces_.empty()) {
    bounce = std::move(spare_bounces_.back());
    spare_bounces_.pop_back();
  }
  write.bounced = {bounce.reserve(bytes), bytes};
  write.bounce = std::move(bounce);
  bounced_bytes_ += bytes;
}

void Executor::give_back_bounce(Write& write) {
  if (write.bounced.empty()) return;
  bounced_bytes_ -= std::exchange(write.bounced, {}).size();
  spare_bounces_.push_back(std::exchange(write.bounce, {}));
}

void Executor::store(std::byte* to, std::span<const std::byte> data, bool last_use) const {
  if (last_use && outgrows_cache_)
    copy_nontemporal(to, data);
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
    left =
        static_cast<std::byte*>(std::memcpy(operand_.reserve(target.size()), left, target.size()));
  if (right != target.data()) std::memcpy(target.data(), right, target.size());
  operands_->user_op.combine(left, target.data(), count, operands_->user_op.arg);
}

std::uint64_t Executor::progress() const {
  std::uint64_t sum = received_ + (send_count_ - sends_running_);
  if (!begun_ && plan_) sum += plan_->unopened.size();
  for (const Send& send : std::span(sends_).first(send_count_)) sum += send.message.sent();
  for (const Write& write : std::span(writes_).first(write_count_))
    if (write.has_arrived) sum += write.message.received();
  return (rounds_done_ << 48U) + sum;
}

std::vector<Rank> Executor::awaited() {
  if (!begun_ && plan_) return plan_->unopened;
  std::vector<Rank> ranks;
  for (Write& write : pending_receives()) {
    const bool is_next = &write == &writes_[received_];
    if (write.step->link != nullptr && (is_next || !write.message.has_arrived()))
      ranks.push_back(write.step->peer);
  }
  for (const Send& send : sends())
    if (!send.ended) ranks.push_back(send.peer);
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

bool Executor::go_on_without(Rank peer) {
  if (!begun_) return !plan_ || plan_->members.links[peer]->will_open();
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
  if (sends_running_ == 0) plan_.reset();
  return sends_running_ == 0;
}

void Executor::trim() {
  blocks_.trim();
  operand_.trim();
  result_.trim();
  for (Storage& bounce : spare_bounces_) bounce.trim();
}

}  // namespace ucg
