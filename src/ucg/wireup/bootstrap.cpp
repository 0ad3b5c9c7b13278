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
struct FirstMessage {
  std::uint64_t format = sizeof(void*) << 8U | sizeof(long double);
  GroupHeader header;
};

// Rank 0 explains a failure. The others hold theirs back, or they could end the job before it has.
constexpr std::chrono::seconds time_to_explain{1};

}  // namespace

Bootstrap::Bootstrap(Context& context, const ucg_group_params_t& params, const Hints& hints)
    : context_(context),
      rank_(params.rank),
      size_(params.size),
      allgather_(params.allgather),
      single_allgather_((params.field_mask & UCG_GROUP_PARAM_FIELD_FLAGS) != 0 &&
                        (params.flags & UCG_GROUP_FLAG_SINGLE_ALLGATHER) != 0),
      mine_(single_allgather_ ? single_allgather_bytes : sizeof(FirstMessage)),
      all_(mine_.size() * size_),
      headers_(size_) {
  PeerTable& peers = context.peers();
  peers.place_in_job(rank_, size_);
  const FirstMessage first_message{.header = peers.new_header(hints)};
  std::memcpy(mine_.data(), &first_message, sizeof first_message);
  if (first_message.header.info_bytes <= mine_.size() - sizeof first_message)
    std::ranges::copy(peers.own_info(), mine_.begin() + sizeof first_message);
}

ucs_status_t Bootstrap::advance() {
  try {
    while (phase_ != Phase::failing) {
      if (!gather()) return UCS_INPROGRESS;
      if (phase_ == Phase::headers) take_headers();
      const bool are_new = !PeerTable::know_each_other(headers_);
      if (are_new && phase_ == Phase::headers && !single_allgather_) {
        phase_ = Phase::infos;
        mine_ = context_.peers().own_info();
        mine_.resize(std::ranges::max(headers_, {}, &GroupHeader::info_bytes).info_bytes);
        all_.resize(mine_.size() * size_);
      } else if (are_new && !take_infos(single_allgather_ ? sizeof(FirstMessage) : 0)) {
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
bool Bootstrap::gather() {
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

void Bootstrap::take_headers() {
  for (Rank rank = 0; rank < size_; ++rank) {
    FirstMessage first_message{};
    std::memcpy(&first_message, &all_[rank * mine_.size()], sizeof first_message);
    if (first_message.format != FirstMessage{}.format)
      throw Error(UCS_ERR_INVALID_PARAM,
                  fmt::format("ranks {} and {} differ in byte order or word size, and UCG converts "
                              "no data. Run this job without UCG",
                              rank_, rank));
    headers_[rank] = first_message.header;
  }
  group_id_ = hash_combine(headers_.front().process, headers_.front().serial);
}

// Returns false if some member cannot work.
bool Bootstrap::take_infos(std::size_t info_offset) {
  const std::size_t room = mine_.size() - info_offset;
  std::vector<PeerInfo> infos;
  infos.reserve(size_);
  bool usable = true;
  for (Rank rank = 0; rank < size_; ++rank) {
    if (headers_[rank].info_bytes > room)
      throw Error(
          UCS_ERR_EXCEEDS_LIMIT,
          fmt::format("rank {}'s address and settings take {} bytes, but a group that starts "
                      "with a non-blocking call has room for {}; name fewer devices in "
                      "UCX_NET_DEVICES, or make a blocking call first",
                      rank, headers_[rank].info_bytes, room));
    infos.push_back(
        PeerInfo::unpack(std::span(all_).subspan(rank * mine_.size() + info_offset, room)));
    usable &= infos.back().facts.usable != 0;
    for (const std::string_view complaint : lines_of(infos.back().complaints))
      context_.say_once(complaint, rank_ == 0);
  }
  if (usable) context_.peers().add_peers(headers_, infos);
  return has_new_peers_ = usable;
}

void Bootstrap::compare_hints() const {
  const Hints& first = headers_.front().hints;
  for (Rank rank = 1; rank < size_; ++rank)
    if (headers_[rank].hints != first)
      throw Error(UCS_ERR_INVALID_PARAM,
                  Hints::describe_difference(first, 0, headers_[rank].hints, rank));
}

void Bootstrap::fail(ucs_status_t status) {
  phase_ = Phase::failing;
  failure_ = status;
  fail_at_ = std::chrono::steady_clock::now();
  if (rank_ != 0) fail_at_ += time_to_explain;
}

}  // namespace ucg
