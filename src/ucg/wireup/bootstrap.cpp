#include "ucg/wireup/bootstrap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "ucg/context.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"

namespace ucg {
namespace {

constexpr std::size_t single_allgather_bytes = 4096;

// Members send structs and elements as they lie in memory. So the first thing that each sends shows
// its byte order and the width of its types.
struct Opening {
  std::uint64_t format = sizeof(void*) << 8U | sizeof(long double);
  Badge badge;
};

// Rank 0 explains a failure. The others hold theirs back, or they could end the job before it has.
constexpr std::chrono::seconds time_to_explain{1};

}  // namespace

Setup::Setup(Context& context, const ucg_group_params_t& params, const Hints& hints)
    : context_(context),
      rank_(params.rank),
      size_(params.size),
      allgather_(params.allgather),
      single_allgather_((params.field_mask & UCG_GROUP_PARAM_FIELD_FLAGS) != 0 &&
                        (params.flags & UCG_GROUP_FLAG_SINGLE_ALLGATHER) != 0),
      mine_(single_allgather_ ? single_allgather_bytes : sizeof(Opening)),
      all_(mine_.size() * size_),
      badges_(size_) {
  Directory& directory = context.directory();
  directory.place_in_job(rank_, size_);
  const Opening opening{.badge = directory.new_badge(hints)};
  std::memcpy(mine_.data(), &opening, sizeof opening);
  if (opening.badge.card_bytes <= mine_.size() - sizeof opening)
    std::ranges::copy(directory.own_card(), mine_.begin() + sizeof opening);
}

ucs_status_t Setup::advance() {
  try {
    while (phase_ != Phase::failing) {
      if (!gather()) return UCS_INPROGRESS;
      if (phase_ == Phase::badges) take_badges();
      const bool strangers = !Directory::have_met(badges_);
      if (strangers && phase_ == Phase::badges && !single_allgather_) {
        phase_ = Phase::cards;
        mine_ = context_.directory().own_card();
        mine_.resize(std::ranges::max(badges_, {}, &Badge::card_bytes).card_bytes);
        all_.resize(mine_.size() * size_);
      } else if (strangers && !introduce(single_allgather_ ? sizeof(Opening) : 0)) {
        fail(UCS_ERR_INVALID_PARAM);
      } else {
        compare_hints();
        return UCS_OK;
      }
    }
  } catch (const Error& error) {
    if (rank_ == 0 || gathering_) context_.say_once(error.what());
    fail(error.status());
  }
  return std::chrono::steady_clock::now() < fail_at_ ? UCS_INPROGRESS : failure_;
}

// Returns true when `all_` holds everyone's `mine_`.
bool Setup::gather() {
  const bool started = std::exchange(gathering_, true);
  const ucs_status_t status = context_.unlocked([&] {
    return started ? allgather_.test(allgather_.arg)
                   : allgather_.start(mine_.data(), all_.data(), mine_.size(), allgather_.arg);
  });
  if (status == UCS_INPROGRESS && allgather_.test != nullptr) return false;
  check(status, "run the allgather that sets up a group");
  gathering_ = false;
  return true;
}

void Setup::take_badges() {
  for (Rank rank = 0; rank < size_; ++rank) {
    Opening opening{};
    std::memcpy(&opening, &all_[rank * mine_.size()], sizeof opening);
    if (opening.format != Opening{}.format)
      throw Error(UCS_ERR_INVALID_PARAM,
                  fmt::format("ranks {} and {} differ in byte order or word size, and UCG converts "
                              "no data. Run this job without UCG",
                              rank_, rank));
    badges_[rank] = opening.badge;
  }
  group_id_ = hash_combine(badges_.front().process, badges_.front().serial);
}

// Returns false if some member cannot work.
bool Setup::introduce(std::size_t card_offset) {
  const std::size_t room = mine_.size() - card_offset;
  std::vector<Card> cards;
  cards.reserve(size_);
  bool usable = true;
  for (Rank rank = 0; rank < size_; ++rank) {
    if (badges_[rank].card_bytes > room)
      throw Error(
          UCS_ERR_EXCEEDS_LIMIT,
          fmt::format("rank {}'s address and settings take {} bytes, but a group that starts "
                      "with a non-blocking call has room for {}; name fewer devices in "
                      "UCX_NET_DEVICES, or make a blocking call first",
                      rank, badges_[rank].card_bytes, room));
    cards.push_back(Card::unpack(std::span(all_).subspan(rank * mine_.size() + card_offset, room)));
    usable &= cards.back().facts.usable != 0;
    for (const std::string_view complaint : lines_of(cards.back().complaints))
      context_.say_once(complaint, rank_ == 0);
  }
  if (usable) context_.directory().meet(badges_, cards);
  return has_met_strangers_ = usable;
}

void Setup::compare_hints() const {
  const Hints& first = badges_.front().hints;
  for (Rank rank = 1; rank < size_; ++rank)
    if (badges_[rank].hints != first)
      throw Error(UCS_ERR_INVALID_PARAM,
                  Hints::describe_difference(first, 0, badges_[rank].hints, rank));
}

void Setup::fail(ucs_status_t status) {
  phase_ = Phase::failing;
  failure_ = status;
  fail_at_ = std::chrono::steady_clock::now();
  if (rank_ != 0) fail_at_ += time_to_explain;
}

}  // namespace ucg
