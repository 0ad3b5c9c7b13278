#include "builtin/pipeline.hpp"

#include <algorithm>

#include "builtin/combine.hpp"

namespace ucg {

static_assert(most_segments_in_flight <= tags_of_stream);

template <typename Ask>
bool Pipeline::all(Ask ask) {
  bool agree = true;
  for (std::size_t index = 0; index < started_; ++index)
    if (Lane& it = lane(index); !it.has_ended) agree &= ask(it);
  return agree;
}

bool Pipeline::start(PlanCache& plans, const Operands& operands, Segmenting segmenting,
                     const Header& header, Checkpoint* checkpoint) {
  const CollectiveTraits& traits = traits_of(operands.collective);
  started_ = 0;
  operands_ = &operands;
  if (operands.in_place && traits.reduces && traits.input_per_rank) redirect_result(operands);

  started_ = 1;
  first_.has_ended = false;
  bool has_ended = first_.has_ended =
      first_.executor.start(plans, *operands_, segmenting, 0, header, checkpoint);
  while (started_ < segmenting.in_flight && started_ < first_.executor.segments()) {
    const std::size_t index = started_;
    if (!others_[index - 1]) others_[index - 1] = std::make_unique<Lane>();
    Header own = header;
    own.tag += index * stream_limit;
    Lane& it = lane(started_++);
    it.has_ended = false;
    it.has_ended = it.executor.start(plans, *operands_, segmenting, index, own, nullptr);
    has_ended &= it.has_ended;
  }
  return has_ended && end();
}

void Pipeline::redirect_result(const Operands& operands) {
  out_of_place_ = operands;
  out_of_place_.in_place = false;
  out_of_place_.output = result_.reserve(operands.count * operands.element_size);
  out_of_place_.output_types = {};
  operands_ = &out_of_place_;
}

bool Pipeline::advance() {
  return all([](Lane& it) { return it.has_ended = it.executor.advance(); }) && end();
}

bool Pipeline::end() {
  if (operands_->averaged != UCG_TYPE_LAST) [[unlikely]]
    average(*operands_, first_.executor.ranks());
  if (operands_ == &out_of_place_)
    operands_->start_of(Buffer::input)
        .slice(0, operands_->count * operands_->element_size)
        .unpack(operands_->output);
  return true;
}

std::uint64_t Pipeline::progress() const {
  std::uint64_t sum = first_.executor.progress();
  for (std::size_t index = 1; index < started_; ++index)
    sum += others_[index - 1]->executor.progress();
  return sum;
}

std::vector<Rank> Pipeline::awaited() {
  std::vector<Rank> ranks;
  all([&ranks](Lane& it) {
    it.executor.add_awaited(ranks);
    return true;
  });
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

bool Pipeline::go_on_without(Rank peer) {
  return all([peer](Lane& it) { return it.executor.go_on_without(peer); });
}

bool Pipeline::stop_receiving() {
  return all([](Lane& it) { return it.executor.stop_receiving(); });
}

bool Pipeline::stop_sending() {
  return all([](Lane& it) { return it.executor.stop_sending(); });
}

void Pipeline::abandon() noexcept {
  for (std::size_t index = 0; index < started_; ++index) lane(index).executor.abandon();
}

void Pipeline::trim() {
  result_.trim();
  first_.executor.trim();
  for (const std::unique_ptr<Lane>& it : others_)
    if (it) it->executor.trim();
}

}  // namespace ucg
