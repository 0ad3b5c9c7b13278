#include "builtin/executor.hpp"

#include <algorithm>

#include "builtin/prefetch.hpp"

namespace ucg {
namespace {

// Gapped data goes to a transport in fragments that stay in the cache. A round's sends share the
// first figure, and each gets between the other two.
constexpr std::size_t packed_in_round = 2 << 20U, least_packed = 16 << 10U,
                      most_packed = 256 << 10U;

}  // namespace

bool Executor::start(PlanCache& plans, const Operands& operands, Segmenting segmenting,
                     std::size_t first, const Header& header, Checkpoint* checkpoint) {
  const CollectiveTraits& traits = traits_of(operands.collective);
  send_count_ = sends_running_ = write_count_ = received_ = applied_ = 0;
  returned_ = written_bytes_ = 0;
  begun_ = false;
  departed_.clear();
  truncated_.reset();
  short_blocks_.clear();
  relay_plan_.reset();
  operands_ = &operands;
  header_ = header;
  pacing_ = Pacing(segmenting.window);
  signals_ = operands.sends_empty_blocks();
  has_private_counts_ = traits.geometry == Geometry::private_counts;

  plan_ = use(static_cast<BuiltinPlanCache&>(plans).find(operands.root, operands_->in_place,
                                                         uncached_plan_));
  make_room(plan_->widest_round, plan_->widest_round);
  ranks_ = plan_->members.layout.size();
  blocks_.bind(*plan_, operands, segmenting, first);
  if (plan_->direct) relay_.bind(*plan_, operands, segmenting.bytes);
  packs_sends_ = plan_->direct || operands.has_datatypes();
  // The input needs the other half.
  outgrows_cache_ = blocks_.output_bytes() > plan_->members.cache_share / 2;
  if (checkpoint != nullptr && (checkpoint->steps_done > 0 || checkpoint->packet))
    resume(*checkpoint);
  return advance();
}

void Executor::resume(Checkpoint& checkpoint) {
  if (plan_->scratch_blocks > 0)
    blocks_.locate({Buffer::scratch, 0, plan_->scratch_blocks}).unpack(checkpoint.scratch.data());
  begun_ = true;
  rounds_.rewind(*plan_, checkpoint.steps_done);
  RoundSteps round;
  rounds_.next(round, [](const Step& /*step*/) { return true; });
  if (std::optional<Transfer> packet = std::exchange(checkpoint.packet, std::nullopt)) {
    const PlanStep& step = round.sends.front();
    add_send(step).message.resume(*step.link, std::move(*packet));
    round.sends = round.sends.subspan(1);
  }
  begin_steps(round);
}

bool Executor::advance() {
  if (!begun_) {
    if (!open()) return false;
  } else if (plan_->uses_worker) {
    plan_->members.network->poll_transport();
  }
  if (!run_rounds()) return false;
  if (plan_->direct && !end_relay()) return false;
  end();
  return true;
}

bool Executor::open() {
  if (!plan_->open()) return false;
  begun_ = true;
  rounds_.rewind(*plan_);
  begin_next_round();
  return true;
}

bool Executor::run_rounds() {
  while (advance_round()) {
    ++rounds_done_;
    if (begin_next_round()) continue;
    returnable_.release();
    if (!blocks_.next_segment()) return true;
    ++header_.segment;
    rounds_.rewind(*plan_);
    begin_next_round();
  }
  return false;
}

// Stores the short blocks, and begins on the long ones. Returns true if those have ended too.
bool Executor::end_relay() {
  for (std::uint32_t block = 0; block < relay_.output_blocks(); ++block) {
    const auto data = relay_.arrived(block);
    if (!data) continue;
    const Rank source = operands_->output_blocks.counts != nullptr ? block : operands_->root;
    const Region target = blocks_.locate({Buffer::output, block, 1});
    // Only a mismatch needs the link, and most ranks have none.
    const Link* link = data->size() > target.size ? plan_->members.link(source) : nullptr;
    fit(link, block, target, data->size()).unpack(data->data());
  }
  relay_plan_ = std::exchange(plan_, use(*plan_->direct));
  ++header_.segment;
  rounds_.rewind(*plan_);
  begin_next_round();
  return run_rounds();
}

void Executor::end() {
  if (truncated_) [[unlikely]]
    throw Mismatch(*truncated_);
  plan_.reset();
  relay_plan_.reset();
}

// No step may be under way.
void Executor::make_room(std::size_t sends, std::size_t writes) {
  if (sends_.size() < sends) [[unlikely]]
    sends_.resize(sends);
  if (writes_.size() < writes) [[unlikely]] {
    spare_bounces_.reserve(writes);
    writes_.resize(writes);
  }
}

// Returns false if this segment has no more.
bool Executor::begin_next_round() {
  send_count_ = sends_running_ = write_count_ = received_ = applied_ = 0;
  RoundSteps round;
  if (!rounds_.next(round, [this](const Step& step) { return is_needed(step); })) return false;
  make_room(round.sends.size(), round.others.size());
  begin_steps(round);
  return true;
}

void Executor::begin_steps(const RoundSteps& round) {
  activity_ = UINT64_MAX;
  pacing_.begin_round();
  if (pacing_.has_window() && !plan_->direct)
    for (const PlanStep& step : round.sends)
      if (step.channel == nullptr) pacing_.add_send(blocks_.locate(step.left).size);
  std::byte* room = nullptr;
  if (packs_sends_) {
    std::size_t bytes = 0;
    for (const PlanStep& step : round.sends) bytes += packing_room_for(step, round.sends.size());
    room = packing_room_.reserve(bytes);
  }
  prefetch_for_sends(round.sends);
  std::uint64_t stamp = 0;
  for (const PlanStep& step : round.sends) {
    const std::size_t bytes = packs_sends_ ? packing_room_for(step, round.sends.size()) : 0;
    begin_send(step, stamp, {room, bytes});
    room += bytes;
  }
  prefetch_for_receives(round.others);
  for (const PlanStep& step : round.others) begin_write(step);
}

// False only if begin_send or begin_write would do nothing.
bool Executor::is_needed(const Step& step) const {
  if (relay_plan_) return relay_.leaves(step);
  return plan_->direct || signals_ || is_local(step.action) ||
         !blocks_.locate(step.action == Action::send ? step.left : step.target).empty();
}

std::size_t Executor::packing_room_for(const PlanStep& step, std::size_t sends) const {
  if (plan_->direct) return relay_.bundle_bytes(step.left);
  if (step.channel != nullptr) return 0;
  const Region data = blocks_.locate(step.left);
  const std::size_t share = packed_in_round / sends;
  return data.is_gapped() ? std::min(data.size, std::clamp(share, least_packed, most_packed)) : 0;
}

Header Executor::header_for(std::size_t length) const {
  Header header = header_;
  if (has_private_counts_) header.bytes = length;
  return header;
}

Executor::Send& Executor::add_send(const PlanStep& step) {
  Send& send = sends_[send_count_++];
  send.peer = step.peer;
  send.ended = false;
  ++sends_running_;
  return send;
}

// Readers of one process's memory contend in the kernel, so data for several goes through slots.
// A non-blocking call's sender may be too busy to fill them.
bool Executor::suits_single_copy(const PlanStep& step, std::size_t bytes) const {
  return plan_->saves_work && !traits_of(operands_->collective).reduces && !step.shared &&
         (!operands_->is_blocking || bytes > plan_->most_through_slots);
}

void Executor::begin_send(const PlanStep& step, std::uint64_t& stamp, std::span<std::byte> room) {
  if (relay_plan_ && !relay_.leaves(step)) return;
  if (plan_->direct) relay_.pack(step.left, room.data());
  Region data = plan_->direct ? Region::of(room) : blocks_.locate(step.left);
  const std::size_t returned = std::exchange(returned_, 0);
  if (returned > 0) data = data.slice(returned, data.size - returned);
  if ((data.empty() && !signals_) || std::ranges::binary_search(departed_, step.peer)) return;
  if (step.channel == nullptr) {
    step.link->open();
  } else if (data.size <= Cell::capacity && can_send_at_once(*step.channel)) {
    step.channel->push(header_for(data.size), data, Protocol::cell);
    return;
  }

  if (step.shared && stamp == 0) stamp = plan_->members.network->new_stamp();
  Send& send = add_send(step);
  send.message.start(
      *step.link, header_for(data.size), data,
      {.grain = operands_->grain(),
       .single_copy = suits_single_copy(step, data.size),
       .is_answered = !operands_->to_neighbors,
       .is_exchanged = step.is_exchanged,
       .stamp = step.shared ? stamp : 0,
       .load = operands_->is_blocking ? step.load : 0,
       .packing_room = room,
       // Calls in the background are many, and would hold all slots.
       .returnable = step.returns_slots && operands_->is_blocking ? &returnable_ : nullptr,
       .is_rest = returned > 0,
       .window = step.channel == nullptr ? pacing_.window_for(data.size) : 0});
  send.ended = send.message.advance();
  if (send.ended) --sends_running_;
}

void Executor::begin_write(const PlanStep& step) {
  if (relay_plan_ && !relay_.leaves(step)) return;
  Region target;
  if (!plan_->direct) {
    target = blocks_.locate(step.target);
    if (has_private_counts_ && step.link == nullptr)
      target = fit(nullptr, step.target.first, target, length_in(step.left));
    if (target.empty() && (step.link == nullptr || !(signals_ || relay_plan_))) return;
  }
  Write& write = writes_[write_count_++];
  write.step = &step;
  write.target = target;
  write.has_arrived = false;
  written_bytes_ += target.size;
  if (step.link == nullptr) return;
  if (step.channel == nullptr) step.link->open();
  write.message.start(*step.link, header_for(target.size), target.size, has_private_counts_);
}

// Where counts are private, a receiver's is an upper bound. A longer message is dropped, and the
// schedule goes on, so that the other ranks' calls succeed. Returns what is to be written.
Region Executor::fit(const Link* link, std::uint32_t block, const Region& target,
                     std::size_t length) {
  if (length > target.size && !truncated_)
    truncated_.emplace(link, header_for(target.size), header_for(length));
  const std::size_t written = length <= target.size ? length : 0;
  if (written < target.size && operands_->to_neighbors) short_blocks_.emplace_back(block, written);
  if (operands_->received != nullptr) operands_->received[block] = written;
  return target.slice(0, written);
}

// A block of the output is copied for a repeated edge.
std::size_t Executor::length_in(const Range& range) const {
  if (range.buffer == Buffer::output)
    for (const auto& [block, length] : short_blocks_)
      if (block == range.first) return length;
  return blocks_.locate(range).size;
}

bool Executor::advance_round() {
  if (sends_running_ > 0) advance_sends();
  while (true) {
    while (applied_ < received_ && may_apply(writes_[applied_])) apply(writes_[applied_++]);
    if (received_ == write_count_ || !receive(writes_[received_])) break;
    ++received_;
  }
  if (received_ + 1 < write_count_) {
    if (plan_->uses_worker) receive_ahead();
    if (writes_[received_].target.size > Channel::most_at_once) receive_from_other_neighbors();
  }
  return applied_ == write_count_ && sends_running_ == 0;
}

void Executor::pace_sends() {
  Fraction slowest;
  for (const Write& write : pending_receives())
    if (write.step->link != nullptr && write.step->channel == nullptr)
      slowest = std::min(slowest, Pacing::limit_set_by(write.message));
  for (Send& send : sends()) send.message.allow(slowest);
}

void Executor::advance_sends() {
  if (pacing_.is_on()) pace_sends();
  for (Send& send : sends()) {
    if (send.ended) continue;
    send.ended = send.message.advance();
    if (send.ended) --sends_running_;
  }
}

void Executor::trim() {
  blocks_.trim();
  relay_.trim();
  combining_room_.trim();
  packing_room_.trim();
  streaming_room_.trim();
  running_value_.trim();
  for (Storage& bounce : spare_bounces_) bounce.trim();
}

}  // namespace ucg
