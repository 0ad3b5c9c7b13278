#include "ucg/fault/mismatch.hpp"

#include <fmt/core.h>

namespace ucg {
namespace {

CallError too_long(const CallOfMember& sender, const CallOfMember& receiver) {
  return {UCS_ERR_MESSAGE_TRUNCATED,
          fmt::format("rank {} sends {} bytes, but rank {} has room for {}", sender.rank,
                      sender.summary.bytes, receiver.rank, receiver.summary.room)};
}

}  // namespace

std::optional<CallError> compare_calls(const CallOfMember& own, const CallOfMember& other,
                                       bool has_private_counts) {
  const CallSummary& ours = own.summary;
  const CallSummary& theirs = other.summary;
  if (ours.compares != theirs.compares)
    return CallError(
        UCS_ERR_INVALID_PARAM,
        fmt::format("rank {} has a new hint ucg_<collective>_algorithm, but rank {} "
                    "has not; give all ranks the same",
                    ours.compares ? own.rank : other.rank, ours.compares ? other.rank : own.rank));
  if (!ours.is_running || !theirs.is_running) return std::nullopt;
  if (!has_private_counts && ours.bytes != theirs.bytes)
    return CallError(
        UCS_ERR_MESSAGE_TRUNCATED,
        fmt::format("ranks differ in the size in bytes: {} on rank {} but {} on rank {}",
                    ours.bytes, own.rank, theirs.bytes, other.rank));
  if (ours.signature != theirs.signature)
    return CallError(UCS_ERR_INVALID_PARAM,
                     fmt::format("ranks {} and {} differ in the collective or its arguments; "
                                 "UCX_BUILTIN_CHECK=y names the difference",
                                 own.rank, other.rank));
  if (!has_private_counts) return std::nullopt;
  if (theirs.bytes > ours.room) return too_long(other, own);
  if (theirs.room > 0 && ours.bytes == 0) return missing_message(other.rank, own.rank, UCS_OK);
  return std::nullopt;
}

CallError missing_message(Rank own, Rank other, ucs_status_t status) {
  if (status != UCS_OK)
    return {status, fmt::format("rank {} waits for rank {}, whose call has failed: {}", own, other,
                                ucs_status_string(status))};
  return {UCS_ERR_MESSAGE_TRUNCATED,
          fmt::format("rank {} waits for a message that rank {} does not send; their counts or "
                      "calls differ",
                      own, other)};
}

}  // namespace ucg
