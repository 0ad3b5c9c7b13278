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

bool has(const ucg_group_params_t& params, ucg_group_flags flag) {
  return (params.field_mask & UCG_GROUP_PARAM_FIELD_FLAGS) != 0 && (params.flags & flag) != 0;
}

}  // namespace

Bootstrap::Bootstrap(Context& context, const ucg_group_params_t& params, const Hints& hints)
    : context_(context),
      rank_(params.rank),
      size_(params.size),
      allgather_(params.allgather),
      hints_(hints),
      single_allgather_(has(params, UCG_GROUP_FLAG_SINGLE_ALLGATHER)),
      headers_(size_),
      processes_(size_) {
  context.peers().place_in_job(rank_, size_);
  begin(single_allgather_ || !has(params, UCG_GROUP_FLAG_MORE_ALLGATHERS));
}

void Bootstrap::begin(bool needs_transport) {
  PeerTable& peers = context_.peers();
  own_info_ = peers.own_info(needs_transport);
  const FirstMessage first_message{.header = peers.new_header(hints_, own_info_.size())};
  prepare(Phase::headers, std::as_bytes(std::span(&first_message, 1)),
          single_allgather_ ? single_allgather_bytes : sizeof first_message);
  if (own_info_.size() <= mine_.size() - sizeof first_message)
    std::ranges::copy(own_info_, mine_.begin() + sizeof first_message);
}

void Bootstrap::prepare(Phase phase, std::span<const std::byte> message, std::size_t bytes) {
  phase_ = phase;
  mine_.assign(message.begin(), message.end());
  mine_.resize(bytes);
  all_.resize(bytes * size_);
}

ucs_status_t Bootstrap::advance() {
  try {
    while (phase_ != Phase::failing) {
      if (!gather()) return UCS_INPROGRESS;
      if (!take_gathered()) continue;
      if (has_new_peers_) context_.peers().note_exchange(headers_);
      compare_hints();
      return UCS_OK;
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

bool Bootstrap::take_gathered() {
  if (phase_ == Phase::headers) return take_headers();
  return phase_ == Phase::infos ? take_infos(0) : take_verdicts();
}

bool Bootstrap::take_headers() {
  for (Rank rank = 0; rank < size_; ++rank) {
    FirstMessage first_message{};
    std::memcpy(&first_message, &all_[rank * mine_.size()], sizeof first_message);
    if (first_message.format != FirstMessage{}.format)
      throw Error(UCS_ERR_INVALID_PARAM,
                  fmt::format("ranks {} and {} differ in byte order or word size, and UCG converts "
                              "no data. Run this job without UCG",
                              rank_, rank));
    headers_[rank] = first_message.header;
    processes_[rank] = first_message.header.process;
  }
  if (group_id_ == 0) group_id_ = hash_combine(headers_.front().process, headers_.front().serial);
  if (PeerTable::know_each_other(headers_)) return true;
  if (single_allgather_) return take_infos(sizeof(FirstMessage));
  prepare(Phase::infos, own_info_,
          std::ranges::max(headers_, {}, &GroupHeader::info_bytes).info_bytes);
  return false;
}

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
  if (!usable) {
    fail(UCS_ERR_INVALID_PARAM);
    return false;
  }
  PeerTable& peers = context_.peers();
  peers.add_peers(processes_, infos);
  has_new_peers_ = true;
  if (std::ranges::all_of(infos, [](const PeerInfo& it) { return it.facts.has_transport != 0; }))
    return true;
  const std::array verdict{static_cast<std::byte>(peers.offer_channels(processes_))};
  prepare(Phase::verdicts, verdict, verdict.size());
  return false;
}

bool Bootstrap::take_verdicts() {
  if (std::ranges::count(all_, std::byte{0}) == 0) return true;
  begin(true);
  return false;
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
